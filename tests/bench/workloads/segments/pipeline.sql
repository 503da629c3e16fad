CREATE TABLE source (tenant_id UInt32, entity_id String, properties String, event_time DateTime64(6)) ENGINE = {source};

CREATE TABLE entities (tenant_id UInt32, entity_id String, properties String, event_time DateTime64(6))
ENGINE = ReplacingMergeTree(event_time) ORDER BY (tenant_id, entity_id);

CREATE TABLE criteria (tenant_id UInt32, segment_id String,
    filters Array(Tuple(property_path String, operator String, value String, data_type String)))
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);

INSERT INTO criteria FROM INFILE '{criteria}' FORMAT JSONEachRow;

CREATE TABLE audience ENGINE = Segments(entities, criteria);

CREATE TABLE movement (segment_id String, entered UInt64, exited UInt64) ENGINE = SummingMergeTree ORDER BY segment_id;

CREATE MATERIALIZED VIEW to_movement TO movement AS
SELECT segment_id, countIf(_change = 'enter') AS entered, countIf(_change = 'exit') AS exited FROM audience GROUP BY segment_id;

CREATE MATERIALIZED VIEW to_entities TO entities AS SELECT * FROM source;
