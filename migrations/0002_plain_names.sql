-- Columns take the glossary's words.

ALTER TABLE factbus.facts RENAME reader TO audience;
ALTER TABLE factbus.changes RENAME readers TO recipients;
ALTER TABLE factbus.changes RENAME about TO erasure_keys;
ALTER TABLE factbus.replies RENAME about TO erasure_keys;
ALTER TABLE factbus.audit RENAME about TO erasure_keys;
ALTER TABLE factbus.inbox RENAME about TO erasure_keys;
