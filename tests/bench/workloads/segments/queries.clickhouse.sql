SELECT count() FROM lists FINAL WHERE has(segments, 12);
SELECT concat('segment_', toString(arrayJoin(segments))) AS id FROM lists FINAL WHERE entity_id = 'lead_4000' ORDER BY id;
SELECT entity_id FROM lists FINAL WHERE has(segments, 12) ORDER BY entity_id LIMIT 100;
