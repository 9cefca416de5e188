ALTER TABLE outbox ADD COLUMN regressions TEXT;
