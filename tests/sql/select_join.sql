-- Joins and ARRAY JOIN.
CREATE TABLE people (id UInt8, name String) ENGINE = MergeTree ORDER BY id;
CREATE TABLE pets (id UInt16, pet String, age Nullable(UInt8)) ENGINE = MergeTree ORDER BY (id, pet);
INSERT INTO people VALUES (1, 'Ada'), (2, 'Bo'), (3, 'Cy');
INSERT INTO pets VALUES (1, 'cat', 2), (1, 'dog', NULL), (3, 'eel', 1), (400, 'fox', 3);
SELECT * FROM people JOIN pets ON people.id = pets.id ORDER BY pet;
--> 1	Ada	1	cat	2
--> 1	Ada	1	dog	\N
--> 3	Cy	3	eel	1
SELECT * FROM people LEFT JOIN pets ON people.id = pets.id ORDER BY name, pet;
--> 1	Ada	1	cat	2
--> 1	Ada	1	dog	\N
--> 2	Bo	0		\N
--> 3	Cy	3	eel	1
SELECT * FROM people RIGHT JOIN pets ON people.id = pets.id ORDER BY pet;
--> 1	Ada	1	cat	2
--> 1	Ada	1	dog	\N
--> 3	Cy	3	eel	1
--> 0		400	fox	3
SELECT * FROM people FULL JOIN pets ON people.id = pets.id ORDER BY name, pet;
--> 0		400	fox	3
--> 1	Ada	1	cat	2
--> 1	Ada	1	dog	\N
--> 2	Bo	0		\N
--> 3	Cy	3	eel	1
SELECT * FROM people FULL JOIN pets ON people.id = pets.id ORDER BY name, pet SETTINGS join_use_nulls = 1;
--> 1	Ada	1	cat	2
--> 1	Ada	1	dog	\N
--> 2	Bo	\N	\N	\N
--> 3	Cy	3	eel	1
--> \N	\N	400	fox	3
SELECT *, toTypeName(id) FROM people LEFT JOIN pets USING (id) WHERE id < 3 ORDER BY name, pet;
--> 1	Ada	cat	2	UInt16
--> 1	Ada	dog	\N	UInt16
--> 2	Bo		\N	UInt16
SELECT id, toTypeName(id), pets.id FROM people LEFT JOIN pets USING (id) WHERE name = 'Bo' SETTINGS join_use_nulls = 1;
--> 2	UInt16	\N
SELECT id, people.id, pets.id FROM people FULL JOIN pets USING (id) WHERE id != 1 ORDER BY id;
--> 2	2	0
--> 3	3	3
--> 400	0	400
SELECT name, pet FROM people LEFT ANY JOIN pets USING (id) ORDER BY name;
--> Ada	cat
--> Bo	
--> Cy	eel
SELECT count() FROM pets INNER ANY JOIN people USING (id);
--> 2
SELECT name FROM people LEFT SEMI JOIN pets USING (id) ORDER BY name;
--> Ada
--> Cy
SELECT name FROM people LEFT ANTI JOIN pets USING (id);
--> Bo
SELECT id, pet FROM people RIGHT ANTI JOIN pets USING (id);
--> 400	fox
SELECT name, pet FROM people RIGHT SEMI JOIN pets ON people.id = pets.id ORDER BY pet;
--> Ada	cat
--> Ada	dog
--> Cy	eel
SELECT count() FROM people CROSS JOIN pets;
--> 12
SELECT name, pet FROM people AS a, pets AS b WHERE a.id = b.id AND b.pet != 'cat' AND a.id < 9 ORDER BY pet;
--> Ada	dog
--> Cy	eel
SELECT name, pet FROM people AS a LEFT JOIN pets AS b ON a.id = b.id AND a.id < b.age ORDER BY name;
--> Ada	cat
--> Bo	
--> Cy	
SELECT name, pet FROM people AS a LEFT JOIN pets AS b ON a.id = b.id AND name != 'Ada' ORDER BY name;
--> Ada	
--> Bo	
--> Cy	eel
SELECT name, pet FROM people AS a FULL JOIN pets AS b ON a.id = b.id AND pet = 'dog' ORDER BY name, pet;
--> 	cat
--> 	eel
--> 	fox
--> Ada	dog
--> Bo	
--> Cy	
SELECT name, pet FROM people AS a LEFT JOIN pets AS b ON a.id = b.id WHERE pet = '';
--> Bo	
SELECT name, pet FROM people AS a JOIN pets AS b ON a.id = b.id OR a.id = b.age ORDER BY name, pet;
--> Ada	cat
--> Ada	dog
--> Ada	eel
--> Bo	cat
--> Cy	eel
--> Cy	fox
SELECT a.pet, b.pet FROM pets AS a JOIN pets AS b ON a.age = b.age ORDER BY 1;
--> cat	cat
--> eel	eel
--> fox	fox
SELECT `b.id`, id FROM (SELECT * FROM people AS a JOIN pets AS b ON a.id + 399 = b.id);
--> 400	1
SELECT a.name, b.pet, c.name FROM people AS a JOIN pets AS b ON a.id = b.id LEFT JOIN people AS c ON c.id = b.age ORDER BY 2;
--> Ada	cat	Bo
--> Ada	dog	
--> Cy	eel	Ada
SELECT name FROM people AS a JOIN (SELECT id, pet AS name FROM pets) AS b ON a.id = b.id CROSS JOIN numbers(1) AS c;
--! AMBIGUOUS_IDENTIFIER
SELECT * FROM people JOIN pets USING (name);
--! UNKNOWN_IDENTIFIER
SELECT count(), sum(a.number + b.number) FROM numbers(100000) AS a JOIN numbers(30000) AS b ON a.number % 50000 = b.number % 10000;
--> 60000	2699940000
SELECT count(), sum(b.number) FROM numbers(3) AS a LEFT JOIN numbers(20000) AS b ON a.number = b.number * 0 AND a.number + 19990 < b.number;
--> 11	179955
SELECT count() FROM (SELECT * FROM people WHERE 0) AS a RIGHT JOIN pets USING (id);
--> 4
SELECT count() FROM people LEFT JOIN (SELECT * FROM pets WHERE id = 7) AS b USING (id);
--> 3
CREATE TABLE arrivals (id UInt8) ENGINE = Null;
CREATE TABLE greeted (name String) ENGINE = Memory;
CREATE MATERIALIZED VIEW greet TO greeted AS SELECT name FROM (SELECT id FROM arrivals WHERE id IN (SELECT id FROM pets)) AS a JOIN people USING (id);
INSERT INTO arrivals VALUES (2), (3);
SELECT * FROM greeted;
--> Cy
CREATE TABLE baskets (id UInt8, goods Array(String), line Nested(amount UInt8, unit String)) ENGINE = MergeTree ORDER BY id;
INSERT INTO baskets VALUES (1, ['tea', 'jam'], [1, 2], ['kg', 'g']), (2, [], [], []);
SELECT id, goods FROM baskets ARRAY JOIN goods;
--> 1	tea
--> 1	jam
SELECT id, goods, good FROM baskets LEFT ARRAY JOIN goods AS good ORDER BY id, good;
--> 1	['tea','jam']	jam
--> 1	['tea','jam']	tea
--> 2	[]	
SELECT good, place FROM baskets ARRAY JOIN goods AS good, arrayEnumerate(goods) AS place WHERE place > 1 AND id = 1;
--> jam	2
SELECT line.amount, line.unit FROM baskets ARRAY JOIN line;
--> 1	kg
--> 2	g
SELECT l.amount, line.unit FROM baskets ARRAY JOIN line AS l;
--> 1	['kg','g']
--> 2	['kg','g']
SELECT pair FROM baskets ARRAY JOIN map('a', id) AS pair ORDER BY id;
--> ('a',1)
--> ('a',2)
SELECT goods, one FROM baskets ARRAY JOIN goods, [1] AS one;
--! SIZES_OF_ARRAYS_DONT_MATCH
SELECT 1 FROM baskets ARRAY JOIN id;
--! TYPE_MISMATCH
SELECT arrayJoin([1, 2]) AS a, arrayJoin([1, 2]) AS same, arrayJoin([3, 4]) AS b ORDER BY a, b;
--> 1	1	3
--> 1	1	4
--> 2	2	3
--> 2	2	4
SELECT arrayJoin(arrayJoin([[1], [], [2, 3]])) AS n WHERE n != 2;
--> 1
--> 3
SELECT arrayJoin(goods) AS good, count(), sum(arrayJoin([1, 2])) FROM baskets GROUP BY good ORDER BY good;
--> jam	2	3
--> tea	2	3
SELECT arrayJoin(groupArray(id)) AS n FROM baskets ORDER BY n DESC;
--> 2
--> 1
SELECT id, toTypeName(id), people.id FROM people RIGHT JOIN pets USING (id) WHERE id > 1 ORDER BY id SETTINGS join_use_nulls = 1;
--> 3	UInt16	3
--> 400	UInt16	\N
