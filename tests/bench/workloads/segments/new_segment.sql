INSERT INTO criteria VALUES (1, 'new', [('budget', 'gt', '25000', 'number'), ('job_title', 'contains', 'CEO', 'string')]);
