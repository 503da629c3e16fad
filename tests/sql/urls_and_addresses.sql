-- URLs, IP addresses and UUIDs.
CREATE VIEW urls AS SELECT arrayJoin(['https://www.example.com:8080/a/b.html?x=1&y=&z=%20#top', 'http://user@shop.example.org', '//example.com?q=a/b', 'www.example.com/', '/only/path?k=v#a=b', 'http://192.0.2.1:99999/', 'http://localhost/x#f?y=2', 'mailto:me@example.com', 'not a url', '']) AS url;
SELECT protocol(url), domain(url), domainWithoutWWW(url), topLevelDomain(url), port(url), path(url), pathFull(url), queryString(url), fragment(url), queryStringAndFragment(url) FROM urls;
--> https	www.example.com	example.com	com	8080	/a/b.html	/a/b.html?x=1&y=&z=%20#top	x=1&y=&z=%20	top	x=1&y=&z=%20#top
--> http	shop.example.org	shop.example.org	org	0					
--> 	example.com	example.com	com	0	/b	/b	q=a/b		q=a/b
--> 	www.example.com	example.com	com	0	/	/			
--> 				0	/only/path	/only/path?k=v#a=b	k=v	a=b	k=v#a=b
--> http	192.0.2.1	192.0.2.1		0	/	/			
--> http				0	/x	/x#f?y=2	y=2	f?y=2	y=2
--> mailto				0					
--> 				0					
--> 				0					
SELECT cutWWW(url), cutQueryString(url), cutFragment(url), cutQueryStringAndFragment(url), cutURLParameter(url, 'x'), cutURLParameter(url, 'z') FROM urls;
--> https://example.com:8080/a/b.html?x=1&y=&z=%20#top	https://www.example.com:8080/a/b.html#top	https://www.example.com:8080/a/b.html?x=1&y=&z=%20	https://www.example.com:8080/a/b.html	https://www.example.com:8080/a/b.html?y=&z=%20#top	https://www.example.com:8080/a/b.html?x=1&y=#top
--> http://user@shop.example.org	http://user@shop.example.org	http://user@shop.example.org	http://user@shop.example.org	http://user@shop.example.org	http://user@shop.example.org
--> //example.com?q=a/b	//example.com	//example.com?q=a/b	//example.com	//example.com?q=a/b	//example.com?q=a/b
--> www.example.com/	www.example.com/	www.example.com/	www.example.com/	www.example.com/	www.example.com/
--> /only/path?k=v#a=b	/only/path#a=b	/only/path?k=v	/only/path	/only/path?k=v#a=b	/only/path?k=v#a=b
--> http://192.0.2.1:99999/	http://192.0.2.1:99999/	http://192.0.2.1:99999/	http://192.0.2.1:99999/	http://192.0.2.1:99999/	http://192.0.2.1:99999/
--> http://localhost/x#f?y=2	http://localhost/x#f	http://localhost/x	http://localhost/x#f	http://localhost/x#f?y=2	http://localhost/x#f?y=2
--> mailto:me@example.com	mailto:me@example.com	mailto:me@example.com	mailto:me@example.com	mailto:me@example.com	mailto:me@example.com
--> not a url	not a url	not a url	not a url	not a url	not a url
--> 					
SELECT extractURLParameter(url, 'z'), extractURLParameter(url, 'a'), extractURLParameters(url), extractURLParameterNames(url) FROM urls;
--> %20		['x=1','y=','z=%20']	['x','y','z']
--> 		[]	[]
--> 		['q=a/b']	['q']
--> 		[]	[]
--> 	b	['k=v','a=b']	['k','a']
--> 		[]	[]
--> 		['y=2']	['y']
--> 		[]	[]
--> 		[]	[]
--> 		[]	[]
SELECT decodeURLComponent('a+%C3%A9%zz%4'), decodeURLFormComponent('a+%41'), encodeURLComponent('a é~/'), encodeURLFormComponent('a b+');
--> a+é%zz%4	a A	a%20%C3%A9~%2F	a+b%2B

CREATE VIEW addresses AS SELECT arrayJoin(['192.0.2.130', '0.0.0.0', '2001:db8::1', '::ffff:192.0.2.1', '192.0.2', '256.0.0.1', '']) AS text;
SELECT isIPv4String(text), isIPv6String(text), IPv4StringToNumOrNull(text), IPv4NumToString(IPv4StringToNumOrDefault(text)), IPv6NumToString(IPv6StringToNumOrNull(text)) FROM addresses;
--> 1	0	3221226114	192.0.2.130	::ffff:192.0.2.130
--> 1	0	0	0.0.0.0	::ffff:0.0.0.0
--> 0	1	\N	0.0.0.0	2001:db8::1
--> 0	1	\N	0.0.0.0	::ffff:192.0.2.1
--> 0	0	\N	0.0.0.0	\N
--> 0	0	\N	0.0.0.0	\N
--> 0	0	\N	0.0.0.0	\N
SELECT isIPAddressInRange(text, '192.0.2.128/25'), isIPAddressInRange(text, '0.0.0.0/0'), isIPAddressInRange(text, '2001:db8::/32'), isIPAddressInRange(text, '::ffff:192.0.2.1/128') FROM addresses WHERE isIPv4String(text) OR isIPv6String(text);
--> 1	1	0	0
--> 0	1	0	0
--> 0	0	1	0
--> 0	0	0	1
SELECT IPv4CIDRToRange(toIPv4('192.0.2.77'), 28), IPv4CIDRToRange(toIPv4('192.0.2.77'), 0), IPv6CIDRToRange(toIPv6('2001:db8::1'), 33), IPv4ToIPv6(toIPv4('192.0.2.1')), IPv4NumToStringClassC(toIPv4('192.0.2.1')), isIPAddressInRange(toIPv4('192.0.2.1'), '192.0.0.0/16');
--> ('192.0.2.64','192.0.2.79')	('0.0.0.0','255.255.255.255')	('2001:db8::','2001:db8:7fff:ffff:ffff:ffff:ffff:ffff')	::ffff:192.0.2.1	192.0.2.xxx	1
SELECT IPv4StringToNum('192.0.2');
--! CANNOT_PARSE_IPV4
SELECT isIPAddressInRange('192.0.2.1', '192.0.2.0/33');
--! CANNOT_PARSE_TEXT

SELECT uniqExact(generateUUIDv4()), countIf(match(toString(generateUUIDv4(1)), '^.{14}4.{4}[89ab]')), uniqExact(generateUUIDv7()), countIf(match(toString(generateUUIDv7(1)), '^.{14}7.{4}[89ab]')) FROM numbers(1000);
--> 1000	1000	1000	1000
SELECT abs(toInt64(UUIDv7ToDateTime(generateUUIDv7())) - toInt64(now())) < 60;
--> 1
SELECT UUIDNumToString(UUIDStringToNum('01234567-89ab-cdef-0011-223344556677')), hex(UUIDToNum(toUUID('01234567-89ab-cdef-0011-223344556677')));
--> 01234567-89ab-cdef-0011-223344556677	0123456789ABCDEF0011223344556677
