-- DuckDB views over the JSON-lines files in the current directory.
CREATE VIEW person AS FROM read_json('person.jsonl', format = 'newline_delimited', columns = {
  id: 'BIGINT', name: 'TEXT', email_address: 'TEXT', credit_card: 'TEXT', city: 'TEXT', state: 'TEXT',
  date_time: 'TIMESTAMP', extra: 'TEXT'});
CREATE VIEW auction AS FROM read_json('auction.jsonl', format = 'newline_delimited', columns = {
  id: 'BIGINT', item_name: 'TEXT', description: 'TEXT', initial_bid: 'BIGINT', reserve: 'BIGINT',
  date_time: 'TIMESTAMP', expires: 'TIMESTAMP', seller: 'BIGINT', category: 'BIGINT', extra: 'TEXT'});
CREATE VIEW bid AS FROM read_json('bid.jsonl', format = 'newline_delimited', columns = {
  auction: 'BIGINT', bidder: 'BIGINT', price: 'BIGINT', channel: 'TEXT', url: 'TEXT',
  date_time: 'TIMESTAMP', extra: 'TEXT'});
