-- Tables and columns get the names that the code has for them. SQLite cannot rename an index, so each is made again.
ALTER TABLE places RENAME TO build_records;
ALTER TABLE build_records RENAME picture TO result_summary;
ALTER TABLE pictures RENAME TO result_summaries;
ALTER TABLE result_summaries RENAME picture TO summary;
ALTER TABLE passes RENAME TO sessions;
ALTER TABLE watches RENAME TO polls;
ALTER TABLE polls RENAME looked_at TO polled_at;
ALTER TABLE tallies RENAME TO signature_totals;
ALTER TABLE pauses RENAME TO rate_limits;
ALTER TABLE rate_limits RENAME lane TO limit_group;
ALTER TABLE deliveries RENAME news TO forge_event;
ALTER TABLE regressions RENAME place TO where_axes;

DROP INDEX places_of_project;
DROP INDEX places_of_ref;
DROP INDEX places_of_commit;
CREATE INDEX build_records_of_project ON build_records (project, build);
CREATE INDEX build_records_of_ref ON build_records (project, ref, build);
CREATE INDEX build_records_of_commit ON build_records (project, hash);

DROP INDEX tallies_in_order;
DROP INDEX tallies_of_category;
CREATE INDEX signature_totals_in_order ON signature_totals (project, latest) WHERE cause;
CREATE INDEX signature_totals_of_category ON signature_totals (project, category, latest) WHERE cause;

-- What webhooks and polls reported of branches and tags. `after` is NULL for a deletion, and `hash` is its commit.
CREATE VIEW ref_moves AS
SELECT id, project, via, result, json_extract(forge_event, '$.ref') AS ref,
       forge_event ->> 'before' AS before, forge_event ->> 'commit' AS after,
       coalesce((SELECT commit_hash FROM builds WHERE id = build), forge_event ->> 'commit') AS hash
FROM deliveries
WHERE via IN ('hook', 'poll') AND result != 'failed' AND forge_event ->> 'event' IN ('push', 'tag', 'deletion');
