CREATE TABLE accounts (id int PRIMARY KEY, owner text, balance numeric(12,2));
ALTER TABLE accounts REPLICA IDENTITY FULL;
INSERT INTO accounts VALUES (1, 'Ada', 100), (2, 'Bruno', 50);
