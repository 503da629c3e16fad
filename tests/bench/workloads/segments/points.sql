SELECT groupArray(segment_id) FROM audience WHERE tenant_id = 1 AND entity_id = 'lead_{key}';
SELECT count() FROM audience WHERE tenant_id = 1 AND segment_id = 'segment_12';
