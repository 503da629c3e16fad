-- A password goes only where someone who knows it has sent it.
--@ own
CREATE TABLE k (n UInt8) ENGINE = Kafka SETTINGS kafka_broker_list = '{table}.invalid:1', kafka_topic_list = 't', kafka_group_name = 'g', kafka_format = 'CSV', kafka_security_protocol = 'sasl_ssl', kafka_sasl_password = 'hunter2';
--@ own
ALTER TABLE k MODIFY SETTING kafka_broker_list = 'other.invalid:1';
--! ACCESS_DENIED
--@ own
ALTER TABLE k RESET SETTING kafka_security_protocol;
--! ACCESS_DENIED
--@ own
ALTER TABLE k MODIFY SETTING kafka_sasl_mechanism = 'PLAIN';
--! ACCESS_DENIED
--@ own
RENAME TABLE k TO other;
--! ACCESS_DENIED
--@ own
CREATE TABLE copy AS k;
--@ own
EXCHANGE TABLES copy AND k;
--! ACCESS_DENIED
--@ own
SELECT name FROM system.tables WHERE create_table_query LIKE '%kafka_sasl_password%';
--> k
--@ own
ALTER TABLE k MODIFY SETTING kafka_group_name = 'h';
--@ own
ALTER TABLE k MODIFY SETTING kafka_broker_list = 'other.invalid:1', kafka_sasl_password = 'hunter2';
--@ own
RENAME TABLE k TO other;
--@ own
ALTER TABLE other MODIFY SETTING kafka_sasl_password = '[HIDDEN]';
--! BAD_ARGUMENTS
--@ own
CREATE TABLE pasted (n UInt8) ENGINE = Kafka('k.invalid:1', 't', 'g', 'CSV') SETTINGS kafka_sasl_password = '[HIDDEN]';
--! BAD_ARGUMENTS

--@ own
ALTER TABLE other MODIFY SETTING kafka_sasl_pasword = 'hunter2';
--! UNKNOWN_SETTING
--@ own
ALTER TABLE other MODIFY SETTING kafka_start_offset = 'hunter2';
--! BAD_ARGUMENTS
--@ own
CREATE DICTIONARY words (n UInt64, s String) PRIMARY KEY n SOURCE(CLICKHOUSE(TABLE 't' PASSWORD hunter2)) LAYOUT(HASHED()) LIFETIME(0);
--@ own
SELECT count() FROM system.query_log WHERE concat(query, exception) LIKE '%hunter2%';
--> 0
