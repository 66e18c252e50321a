-- What the space's admin has told the model to keep.
ALTER TABLE factbus.spaces ADD instructions text;

-- A message is stored before the model has read it. The rows that exist passed a stricter check.
ALTER TABLE factbus.messages
    DROP CONSTRAINT messages_status_check,
    ADD CONSTRAINT messages_status_check
        CHECK (status IN ('pending', 'noise', 'no_facts', 'stored', 'failed')) NOT VALID;

-- The turns and facts that a model took a claim's words from.
ALTER TABLE factbus.claims ADD borrowed text[];
CREATE INDEX claims_by_borrowed ON factbus.claims USING gin (borrowed) WHERE borrowed IS NOT NULL;
