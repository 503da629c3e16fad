-- Hashes, whose values are ClickHouse's for every type of argument.
CREATE VIEW texts AS SELECT substring(repeat('0123456789é-abcdefghijklmnopqrstu', 10), 1, number) AS s FROM numbers(300);
SELECT sum(cityHash64(s)), sum(sipHash64(s)), sum(xxHash32(s)), sum(xxHash64(s)), sum(xxh3(s)), sum(halfMD5(s)) FROM texts;
--> 13607713513486389883	5270612871668268714	632400296387	17111806174514402840	15653686822560528058	10598421088103107503
SELECT [cityHash64(), sipHash64(), xxHash32(), xxHash64(), xxh3(), halfMD5()];
--> [16324913028386710556,16324913028386710556,4263699484,16324913028386710556,16324913028386710556,16324913028386710556]
SELECT [cityHash64(toInt8(-1), 300, toInt32(-5), 1.5, toFloat32(2), true), sipHash64(toInt8(-1), 300, toInt32(-5), 1.5, toFloat32(2), true), xxHash32(toInt8(-1), 300, toInt32(-5), 1.5, toFloat32(2), true), xxHash64(toInt8(-1), 300, toInt32(-5), 1.5, toFloat32(2), true), xxh3(toInt8(-1), 300, toInt32(-5), 1.5, toFloat32(2), true), halfMD5(toInt8(-1), 300, toInt32(-5), 1.5, toFloat32(2), true)];
--> [2390510360529894532,1500722938075108890,555070157,9075895986256129749,7156637822894471616,3363870252384475973]
SELECT [cityHash64(toDate('2030-01-01'), toDate32('1950-01-01'), toDateTime(7), toDateTime64(7, 3), CAST('b' AS Enum8('b' = -2))), sipHash64(toDate('2030-01-01'), toDate32('1950-01-01'), toDateTime(7), toDateTime64(7, 3), CAST('b' AS Enum8('b' = -2))), xxHash32(toDate('2030-01-01'), toDate32('1950-01-01'), toDateTime(7), toDateTime64(7, 3), CAST('b' AS Enum8('b' = -2))), xxHash64(toDate('2030-01-01'), toDate32('1950-01-01'), toDateTime(7), toDateTime64(7, 3), CAST('b' AS Enum8('b' = -2))), xxh3(toDate('2030-01-01'), toDate32('1950-01-01'), toDateTime(7), toDateTime64(7, 3), CAST('b' AS Enum8('b' = -2))), halfMD5(toDate('2030-01-01'), toDate32('1950-01-01'), toDateTime(7), toDateTime64(7, 3), CAST('b' AS Enum8('b' = -2)))];
--> [739175443123444735,7192902548094686221,1439088682,7938723029128571150,17953666868263037294,12458317600855740365]
SELECT [cityHash64(toDecimal32(1, 2), toDecimal64(-1, 2), toDecimal128(1, 2)), sipHash64(toDecimal32(1, 2), toDecimal64(-1, 2), toDecimal128(1, 2)), xxHash32(toDecimal32(1, 2), toDecimal64(-1, 2), toDecimal128(1, 2)), xxHash64(toDecimal32(1, 2), toDecimal64(-1, 2), toDecimal128(1, 2)), xxh3(toDecimal32(1, 2), toDecimal64(-1, 2), toDecimal128(1, 2)), halfMD5(toDecimal32(1, 2), toDecimal64(-1, 2), toDecimal128(1, 2))];
--> [9387622585820750594,10483530764190998259,810176493,6757160956974978912,2190308722722832178,1491162744267194655]
SELECT [cityHash64(toUUID('01234567-89ab-cdef-0011-223344556677'), toIPv4('192.0.2.1'), toIPv6('2001:db8::1'), toFixedString('a', 3)), sipHash64(toUUID('01234567-89ab-cdef-0011-223344556677'), toIPv4('192.0.2.1'), toIPv6('2001:db8::1'), toFixedString('a', 3)), xxHash32(toUUID('01234567-89ab-cdef-0011-223344556677'), toIPv4('192.0.2.1'), toIPv6('2001:db8::1'), toFixedString('a', 3)), xxHash64(toUUID('01234567-89ab-cdef-0011-223344556677'), toIPv4('192.0.2.1'), toIPv6('2001:db8::1'), toFixedString('a', 3)), xxh3(toUUID('01234567-89ab-cdef-0011-223344556677'), toIPv4('192.0.2.1'), toIPv6('2001:db8::1'), toFixedString('a', 3)), halfMD5(toUUID('01234567-89ab-cdef-0011-223344556677'), toIPv4('192.0.2.1'), toIPv6('2001:db8::1'), toFixedString('a', 3))];
--> [11583425106180917865,12808354530831087795,2046460827,5414267828255522481,12714241536892328374,4892072168190327420]
SELECT [cityHash64(1, (2, ('x', 3)), tuple()), sipHash64(1, (2, ('x', 3)), tuple()), xxHash32(1, (2, ('x', 3)), tuple()), xxHash64(1, (2, ('x', 3)), tuple()), xxh3(1, (2, ('x', 3)), tuple()), halfMD5(1, (2, ('x', 3)), tuple())];
--> [16376922789251820387,13955226020209608725,3303940717,16426048828335065323,16709642692106181523,2212313519647411109]
SELECT [cityHash64([[1, 2], []], [], map('k', [(1, 'a')])), sipHash64([[1, 2], []], [], map('k', [(1, 'a')])), xxHash32([[1, 2], []], [], map('k', [(1, 'a')])), xxHash64([[1, 2], []], [], map('k', [(1, 'a')])), xxh3([[1, 2], []], [], map('k', [(1, 'a')])), halfMD5([[1, 2], []], [], map('k', [(1, 'a')]))];
--> [11103364040849007157,7713614062592638859,1552803772,7617697147648038008,12146498090339477400,17373989530023255213]
SELECT [cityHash64(materialize('x'), 7, toLowCardinality('y'), toNullable(1)), sipHash64(materialize('x'), 7, toLowCardinality('y'), toNullable(1)), xxHash32(materialize('x'), 7, toLowCardinality('y'), toNullable(1)), xxHash64(materialize('x'), 7, toLowCardinality('y'), toNullable(1)), xxh3(materialize('x'), 7, toLowCardinality('y'), toNullable(1)), halfMD5(materialize('x'), 7, toLowCardinality('y'), toNullable(1))];
--> [14724499265839511718,10622396978312677785,3291385192,817864088023106773,8557732619501559317,1800615292718565296]
SELECT [cityHash64(1, NULL), sipHash64(1, NULL), xxHash32(1, NULL), xxHash64(1, NULL), xxh3(1, NULL), halfMD5(1, NULL)];
--> [NULL,NULL,NULL,NULL,NULL,NULL]
SELECT cityHash64([1, NULL]), sipHash64((NULL, toNullable('a'))), xxHash32([NULL, 'a']);
--> 1206661434726526972	15808460690374272159	1251266124
SELECT intHash32(number - 1), intHash64(toInt8(number - 1)), cityHash64(number, 1, range(number)) FROM numbers(3);
--> 3545659993	14600443904207254319	2779842272336157481
--> 4249604106	4761183170873013810	17607616766848721520
--> 1343103100	10577349846663553072	2139469829318335845
SELECT hex(MD5('')), hex(SHA1('a')), hex(SHA256('a')), toTypeName(SHA512('a'));
--> D41D8CD98F00B204E9800998ECF8427E	86F7E437FAA5A7FCE15D1DDCB9EAEAEA377667B8	CA978112CA1BBDCAFAC231B39A23DC4DA786EFF8147C4E72B9807785AFEE48BB	FixedString(64)
SELECT intHash32('a');
--! ILLEGAL_TYPE_OF_ARGUMENT
