SELECT * FROM reading WHERE user_id = {key} ORDER BY time_window DESC LIMIT 1;
SELECT * FROM readers WHERE time_window = 1893456000000;
