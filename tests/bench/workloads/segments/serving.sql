-- A million entities, whom the events then replace.
INSERT INTO entities
SELECT 1, concat('lead_', toString(number)),
    concat('{"industry":"Retail","city":"City ', toString(number % 50), '","job_title":"CEO","company_size":',
           toString(number % 500), ',"budget":20000,"trial_used":true,"website_activity":', toString(number % 97),
           ',"last_activity":"2029-11-01"}'),
    '2029-01-01'
FROM numbers(1000000);
