-- The shapes of statement that dbt's ClickHouse adapter sends for its view, table and incremental models.
EXISTS DATABASE `mart`;
--> 0
CREATE DATABASE IF NOT EXISTS `mart`;
SET allow_nondeterministic_mutations = 1, mutations_sync = 3, alter_sync = 3, insert_distributed_sync = 1;
SELECT engine FROM system.databases WHERE name = 'mart';
--> Atomic

-- A seed.
create table `mart`.`orders` (id Int32, city String, total Float32) engine = MergeTree() order by (tuple())
    SETTINGS replicated_deduplication_window=0;
insert into `mart`.`orders` ("id", "city", "total") values (1, 'Oslo', 5), (2, 'Lima', 7), (3, 'Oslo', 1.5);

-- A view.
/* {"app": "dbt", "node_id": "model.shop.large"} */
create or replace view `mart`.`large` as (
    -- a comment inside the model
    select * from `mart`.`orders` where total > 2
);
select count() from `mart`.`large`;
--> 2
SELECT * FROM ( select city, total from `mart`.`large` ) LIMIT 0 FORMAT TSVWithNamesAndTypes;
--> city	total
--> String	Float32

-- A table, built and then rebuilt.
create table `mart`.`cities` engine = MergeTree() order by (city) primary key (city) partition by (length(city))
    SETTINGS replicated_deduplication_window=0 empty as ( select city, sum(total) as total from `mart`.`orders` group by city );
select count() from `mart`.`cities`;
--> 0
select name, type from system.columns where table = 'cities' and database = 'mart' order by position;
--> city	String
--> total	Float64
insert into `mart`.`cities` ("city", "total") select city, sum(total) as total from `mart`.`orders` group by city;
create table `mart`.`cities__dbt_backup` engine = MergeTree() order by (city) SETTINGS replicated_deduplication_window='0'
    empty as ( select city, sum(total) as total from `mart`.`large` group by city );
insert into `mart`.`cities__dbt_backup` (`city`, `total`)
    with kept as (select * from `mart`.`large`) select city, sum(total) as total from kept group by city;
EXCHANGE TABLES `mart`.`cities__dbt_backup` AND `mart`.`cities`;
drop table if exists `mart`.`cities__dbt_backup`;
select * from `mart`.`cities` order by city;
--> Lima	7
--> Oslo	5

-- Incremental, by delete+insert.
create table `mart`.`cities__dbt_new_data_1` engine = MergeTree() order by (city) SETTINGS replicated_deduplication_window=0
    empty as ( select 'Oslo' as city, toFloat64(9) as total );
insert into `mart`.`cities__dbt_new_data_1` ("city", "total") select 'Oslo', 9 union all select 'Pune', 4;
delete from `mart`.`cities` where (city) in (select city from `mart`.`cities__dbt_new_data_1`) and total > 0;
select * from `mart`.`cities` order by city;
--> Lima	7
insert into `mart`.`cities` select "city", "total" from `mart`.`cities__dbt_new_data_1`;
select * from `mart`.`cities` order by city;
--> Lima	7
--> Oslo	9
--> Pune	4
delete from `mart`.`cities` where (city, total) in (select city, total from `mart`.`cities__dbt_new_data_1`);

-- Incremental, by copying.
create table `mart`.`cities__dbt_tmp` as `mart`.`cities__dbt_new_data_1`;
insert into `mart`.`cities__dbt_tmp` ("city", "total") select "city", "total" from `mart`.`cities`
    where (city) not in (select city from `mart`.`cities__dbt_new_data_1`);
insert into `mart`.`cities__dbt_tmp` ("city", "total") select "city", "total" from `mart`.`cities__dbt_new_data_1`;
drop table if exists `mart`.`cities__dbt_new_data_1`;
rename table `mart`.`cities__dbt_tmp` to `mart`.`cities__dbt_backup`;
EXCHANGE TABLES `mart`.`cities__dbt_backup` AND `mart`.`cities`;
drop table if exists `mart`.`cities__dbt_backup`;
select * from `mart`.`cities` order by city;
--> Lima	7
--> Oslo	9
--> Pune	4

-- A materialized view, comments, and changes of schema.
create materialized view if not exists `mart`.`feed` to `mart`.`cities` as select city, toFloat64(total) as total from `mart`.`orders`;
alter table `mart`.`feed` modify query select city, toFloat64(total) * 2 as total from `mart`.`orders`;
alter table `mart`.`cities` modify comment $block$One row a city, it's said$block$;
alter table `mart`.`cities` comment column `city` 'Its name', comment column `total` 'Its sales';
alter table `mart`.`orders` add column `note` String;
alter table `mart`.`orders` modify column `note` Nullable(String);

-- Listing relations, and the catalog of `dbt docs`.
with feeds as (
    select name as feed_name, database as feed_database, any(position(as_select, 'orders') > 0) as reads_orders,
           any(replaceRegexpOne(create_table_query, '^.*?\\sTO\\s+(\\w+)\\.(\\w+).*$', '\\1.\\2')) as target
    from system.tables where engine = 'MaterializedView' and create_table_query like '% TO %'
    group by feed_name, feed_database
)
select t.name as name, t.database as schema,
       multiIf(t.engine in ('MaterializedView', 'View'), 'view', t.engine = 'Dictionary', 'dictionary', 'table') as type,
       db.engine as db_engine,
       groupArrayIf(map('schema', feeds.feed_database, 'name', feeds.feed_name), feeds.feed_name != '') as fed_by,
       max(feeds.reads_orders)
from system.tables as t
join system.databases as db on t.database = db.name
left join feeds on feeds.target = concat(t.database, '.', t.name)
where schema = 'mart' group by name, schema, type, db_engine order by name;
--> cities	mart	table	Atomic	[{'schema':'mart','name':'feed'}]	1
--> feed	mart	view	Atomic	[]	0
--> large	mart	view	Atomic	[]	0
--> orders	mart	table	Atomic	[]	0
select columns.table, nullIf(tables.comment, ''), columns.name, columns.position, nullIf(columns.comment, ''), null as owner
from system.columns as columns join system.tables as tables on tables.database = columns.database and tables.name = columns.table
where database != 'system' and columns.database = 'mart' and columns.table = 'cities' order by columns.position;
--> cities	One row a city, it\'s said	city	1	Its name	\N
--> cities	One row a city, it\'s said	total	2	Its sales	\N

truncate table `mart`.`cities`;
drop table if exists `mart`.`large`;
drop database if exists `mart`;
