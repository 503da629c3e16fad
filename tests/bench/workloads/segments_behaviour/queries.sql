SELECT count() FROM audience WHERE tenant_id = 1 AND segment_id = 'segment_12';
SELECT segment_id FROM audience WHERE tenant_id = 1 AND entity_id = 'shopper_400' ORDER BY segment_id;
SELECT entity_id FROM audience WHERE tenant_id = 1 AND segment_id = 'segment_12' ORDER BY entity_id LIMIT 100;
