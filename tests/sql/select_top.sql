-- ORDER BY with a LIMIT over many granules, where the scan finds the first rows from their keys alone.
CREATE TABLE readings (id UInt32, level Int16, ratio Float64, grade Nullable(UInt8), site LowCardinality(String), note String, tag UUID)
ENGINE = MergeTree PARTITION BY id % 3 ORDER BY id SETTINGS index_granularity = 64;
INSERT INTO readings
SELECT number, cityHash64(number) % 900 - 450, if(number % 701 = 0, nan, cityHash64(number, 1) % 1000 / 8 - 60),
       if(number % 997 = 5, NULL, number % 200), concat('site ', toString(number % 11)),
       concat('a common start ', toString(cityHash64(number, 2) % 10000)),
       toUUID(concat('00000000-0000-00', leftPad(toString(number % 97), 2, '0'), '-0000-0000000000', leftPad(toString(number % 89), 2, '0')))
FROM numbers(6000);
SELECT * FROM readings ORDER BY id LIMIT 2;
--> 0	60	nan	0	site 0	a common start 9394	00000000-0000-0000-0000-000000000000
--> 1	-278	-9.25	1	site 1	a common start 4848	00000000-0000-0001-0000-000000000001
SELECT id, note FROM readings ORDER BY id DESC LIMIT 2 OFFSET 70;
--> 5929	a common start 2652
--> 5928	a common start 9207
SELECT id, level FROM readings ORDER BY level, id DESC LIMIT 3;
--> 4610	-450
--> 4045	-450
--> 3842	-450
SELECT id, level FROM readings WHERE site = 'site 4' AND id % 2 = 1 ORDER BY level DESC, id LIMIT 3;
--> 2259	449
--> 4723	448
--> 5955	445
SELECT id FROM readings WHERE note = 'none' ORDER BY id LIMIT 3;
SELECT id FROM readings WHERE id % 2500 = 1 ORDER BY level LIMIT 9;
--> 5001
--> 1
--> 2501
SELECT id, ratio FROM readings ORDER BY ratio, id LIMIT 2;
--> 204	-60
--> 289	-60
SELECT id, ratio FROM readings ORDER BY ratio DESC, id LIMIT 2;
--> 1109	64.875
--> 1372	64.875
SELECT id, ratio FROM readings ORDER BY -ratio NULLS FIRST, id LIMIT 2 OFFSET 8;
--> 5608	nan
--> 1109	64.875
SELECT id, grade FROM readings ORDER BY grade, id LIMIT 2;
--> 0	0
--> 200	0
SELECT id, grade FROM readings ORDER BY grade DESC, id LIMIT 2;
--> 199	199
--> 399	199
SELECT id, grade FROM readings ORDER BY grade DESC NULLS FIRST, id DESC LIMIT 2 OFFSET 6;
--> 5	\N
--> 5999	199
SELECT id, site FROM readings ORDER BY site DESC, level, id LIMIT 2;
--> 5190	site 9
--> 1175	site 9
SELECT id, note FROM readings ORDER BY note DESC, id LIMIT 2;
--> 958	a common start 9999
--> 17	a common start 9994
SELECT id, tag FROM readings ORDER BY tag DESC, id LIMIT 2;
--> 5428	00000000-0000-0093-0000-000000000088
--> 4360	00000000-0000-0092-0000-000000000088
SELECT id FROM readings ORDER BY (site, level), id LIMIT 2;
--> 638
--> 5357
SELECT id, twice FROM (SELECT id, 2 * abs(level) AS twice FROM readings) ORDER BY twice DESC, -id LIMIT 2;
--> 4610	900
--> 4045	900
SELECT count() FROM (SELECT id FROM readings WHERE rand() % 2 ORDER BY level LIMIT 20);
--> 20
SELECT sum(id) FROM (SELECT id FROM readings ORDER BY level, id LIMIT 300);
--> 871382
SELECT sum(id) FROM (SELECT id FROM readings ORDER BY level, id LIMIT 2000);
--> 5975292
DELETE FROM readings WHERE id < 500 OR id > 5900;
SELECT id FROM readings ORDER BY id LIMIT 1;
--> 500
SELECT id FROM readings ORDER BY id DESC LIMIT 1;
--> 5900
