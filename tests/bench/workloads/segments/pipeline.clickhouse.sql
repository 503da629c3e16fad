-- The fastest way known for ClickHouse: every segment is compiled into one view, over properties that are parsed once.
-- It keeps only each entity's list of segments. It reports no entries or exits, and takes no rule edits.
SET max_insert_block_size = 65536, min_insert_block_size_rows = 65536;

CREATE TABLE source (tenant_id UInt32, entity_id String, properties String, event_time DateTime64(6)) ENGINE = {source};

CREATE TABLE lists (entity_id String, segments Array(UInt16), event_time DateTime64(6))
ENGINE = ReplacingMergeTree(event_time) ORDER BY entity_id;

CREATE MATERIALIZED VIEW to_lists TO lists AS
WITH JSONExtract(properties, 'Tuple(industry String, city String, job_title String, company_size UInt32, budget UInt32,
    trial_used Bool, website_activity UInt32, email_engagement UInt32, last_activity Date)') AS profile
SELECT entity_id, arrayFilter((number, holds) -> holds, range({segments}), [{conditions}]) AS segments, event_time
FROM source;
