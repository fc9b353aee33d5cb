-- A wholesaler's tables, laid out as in TPC-H.
CREATE TABLE region (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE nation (id int PRIMARY KEY, name text NOT NULL, region int NOT NULL);
CREATE TABLE supplier (id int PRIMARY KEY, name text, nation int, balance numeric(12,2), note text);
CREATE TABLE customer (id int PRIMARY KEY, name text, nation int, phone char(8), balance numeric(12,2), segment char(10));
CREATE TABLE part (id int PRIMARY KEY, name varchar(40), brand char(8), kind varchar(25), size int, box char(10));
CREATE TABLE stock (part int, supplier int, available int, cost numeric(12,2), PRIMARY KEY (part, supplier));
CREATE TABLE orders (id bigint PRIMARY KEY, customer int, status char(1), total numeric(12,2), placed date, priority text, note text);
CREATE TABLE line (
  orders bigint, number int, part int, supplier int, quantity numeric(12,2), price numeric(12,2), discount numeric(3,2), tax numeric(3,2),
  returned char(1), status char(1), shipped date, promised date, received date, mode text, PRIMARY KEY (orders, number));
