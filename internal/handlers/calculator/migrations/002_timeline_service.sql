-- The status follows from the timeline.
ALTER TABLE applications DROP COLUMN status;

ALTER TABLE timeline ADD COLUMN service TEXT NOT NULL DEFAULT 'calculator';
UPDATE timeline SET service = 'risk' WHERE type = 'RiskAssessed';
