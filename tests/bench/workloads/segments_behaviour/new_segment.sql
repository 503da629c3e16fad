INSERT INTO criteria VALUES (1, 'new', '{"event":"purchase","window":"45d","value":3}');
