-- Tuples and maps.
CREATE VIEW v AS SELECT number AS n, mapFromArrays(arrayMap(i -> toString(i), range(number)), arrayReverse(range(number))) AS m, (number, toString(number)) AS t FROM numbers(4);
SELECT t, t.1, tupleElement(t, -1), tuple(1, n, NULL), tupleConcat(t, (7, 8)), tupleElement(t, 3, n), [t, t].2 FROM v;
--> (0,'0')	0	0	(1,0,NULL)	(0,'0',7,8)	0	['0','0']
--> (1,'1')	1	1	(1,1,NULL)	(1,'1',7,8)	1	['1','1']
--> (2,'2')	2	2	(1,2,NULL)	(2,'2',7,8)	2	['2','2']
--> (3,'3')	3	3	(1,3,NULL)	(3,'3',7,8)	3	['3','3']
SELECT tupleElement(t, 'b'), tupleNames(t), tupleElement(t, 'c', 'none'), tuple() FROM (SELECT CAST((1, 'x'), 'Tuple(a Int8, b String)') AS t);
--> x	['a','b']	none	()
SELECT tupleElement((1, 2), 3);
--! ARGUMENT_OUT_OF_BOUND
SELECT tupleElement((1, 2), 'a');
--! BAD_ARGUMENTS
SELECT tupleElement(1, 1);
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT m, m['1'], m[toString(n - 1)], map(1, 'a', 2, 'b')[n], map(n, 1, 2, NULL), mapKeys(m), mapValues(m) FROM v;
--> {}	0	0		{0:1,2:NULL}	[]	[]
--> {'0':0}	0	0	a	{1:1,2:NULL}	['0']	[0]
--> {'0':1,'1':0}	0	0	b	{2:1,2:NULL}	['0','1']	[1,0]
--> {'0':2,'1':1,'2':0}	1	0		{3:1,2:NULL}	['0','1','2']	[2,1,0]
SELECT mapContains(m, '1'), has(m, '2'), arrayElementOrNull(m, '0'), mapContains(map(1, 1), n) FROM v;
--> 0	0	\N	0
--> 0	0	0	1
--> 1	0	1	0
--> 1	1	2	0
SELECT map(), map(1, 2, 1, 3)[1], map(1, 2)[300], map('a', [1])['b'], toTypeName(map(1, 'a', -1, NULL));
--> {}	2	0	[]	Map(Int16, Nullable(String))
SELECT mapConcat(m, map('0', 9)), mapUpdate(m, map('0', 9, 'x', n)), mapUpdate(map('1', 7::UInt64), m) FROM v;
--> {'0':9}	{'0':9,'x':0}	{'1':7}
--> {'0':0,'0':9}	{'0':9,'x':1}	{'1':7,'0':0}
--> {'0':1,'1':0,'0':9}	{'1':0,'0':9,'x':2}	{'0':1,'1':0}
--> {'0':2,'1':1,'2':0,'0':9}	{'1':1,'2':0,'0':9,'x':3}	{'0':2,'1':1,'2':0}
SELECT mapFilter((k, x) -> x > 0, m), mapExists((k, x) -> k = '1', m), mapAll((k, x) -> x < 2, m), mapApply((k, x) -> (x + n, k), m) FROM v;
--> {}	0	1	{}
--> {}	0	1	{1:'0'}
--> {'0':1}	1	1	{3:'0',2:'1'}
--> {'0':2,'1':1}	1	0	{5:'0',4:'1',3:'2'}
SELECT mapSort((k, x) -> x, m), mapReverseSort(m) FROM v;
--> {}	{}
--> {'0':0}	{'0':0}
--> {'1':0,'0':1}	{'1':0,'0':1}
--> {'2':0,'1':1,'0':2}	{'2':0,'1':1,'0':2}
SELECT map(1);
--! NUMBER_OF_ARGUMENTS_DOESNT_MATCH
SELECT map(NULL, 1);
--! BAD_ARGUMENTS
SELECT mapFromArrays([1], [1, 2]);
--! SIZES_OF_ARRAYS_DONT_MATCH
SELECT mapKeys([1]);
--! ILLEGAL_TYPE_OF_ARGUMENT
-- A type cannot grow without bound.
--@ own
WITH (1, 1) AS t0, (t0, t0) AS t1, (t1, t1) AS t2, (t2, t2) AS t3, (t3, t3) AS t4, (t4, t4) AS t5, (t5, t5) AS t6, (t6, t6) AS t7, (t7, t7) AS t8, (t8, t8) AS t9, (t9, t9) AS t10, (t10, t10) AS t11, (t11, t11) AS t12, (t12, t12) AS t13, (t13, t13) AS t14, (t14, t14) AS t15 SELECT t15;
--! TOO_BIG_AST
--@ own
SELECT [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]];
--! TOO_DEEP_RECURSION
