import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;
import org.postgresql.util.PGInterval;
import org.postgresql.util.PGobject;

/** The PostgreSQL JDBC driver against the tables of ../schema.sql. The argument is a JDBC URL. */
public class JdbcTest {
    public static void main(String[] args) throws SQLException {
        try (Connection conn = DriverManager.getConnection(args[0]);
                Connection other = DriverManager.getConnection(args[0] + "&reWriteBatchedInserts=true")) {
            conn.setAutoCommit(false);
            everyType(conn);
            errorRecovery(conn);
            fetchSize(conn);
            subscription(conn, other);
            batches(conn);
            batches(other);
            metadata(other.getMetaData());
        }
    }

    static void check(Object got, Object want) {
        if (!Objects.deepEquals(got, want)) {
            throw new AssertionError("got " + got + ", want " + want);
        }
    }

    /** Returns the named columns of every row, with a space between columns and a comma between rows. */
    static String table(ResultSet rows, String... columns) throws SQLException {
        StringJoiner all = new StringJoiner(", ");
        while (rows.next()) {
            StringJoiner row = new StringJoiner(" ");
            for (String column : columns) {
                row.add(rows.getString(column));
            }
            all.add(row.toString());
        }
        return all.toString();
    }

    static PGobject typed(String type, String text) throws SQLException {
        PGobject object = new PGobject();
        object.setType(type);
        object.setValue(text);
        return object;
    }

    /** Runs often enough for the driver to prepare its statements and move to binary forms. */
    static void everyType(Connection conn) throws SQLException {
        Object[] row = {
            true, (short) -32768, Integer.MAX_VALUE, Long.MIN_VALUE, 1.5f, 0.1,
            new BigDecimal("-12345678901234567890.0100"), "it's \\ \u00e9", "", "ab ", new byte[] {0, -1, 39},
            UUID.randomUUID(), LocalDate.of(1969, 12, 31), LocalTime.of(23, 59, 59, 999_999_000),
            LocalDateTime.of(2024, 2, 29, 1, 2, 3, 4000), OffsetDateTime.of(2024, 2, 29, 1, 2, 3, 0, ZoneOffset.UTC),
            new PGInterval(1, 2, 3, 4, 5, 6.5), typed("json", "{\"b\":1}"), typed("jsonb", "{\"b\": 1}"),
            new Integer[] {1, null, -3}, new String[] {"a b", null, "NULL", "\""},
        };
        String marks = String.join(",", Collections.nCopies(row.length, "?"));
        try (PreparedStatement insert = conn.prepareStatement("INSERT INTO everything VALUES (" + marks + ")");
                PreparedStatement take = conn.prepareStatement("DELETE FROM everything RETURNING *")) {
            for (int round = 0; round < 8; round++) {
                for (int i = 0; i < row.length; i++) {
                    insert.setObject(i + 1, row[i]);
                }
                check(insert.executeUpdate(), 1);
                ResultSet rows = take.executeQuery();
                check(rows.next(), true);
                for (int i = 0; i < row.length; i++) {
                    check(read(rows, i + 1, row[i]), row[i]);
                }
                check(rows.getMetaData().getScale(7), 4);
            }
        }
        conn.commit();
    }

    static Object read(ResultSet rows, int column, Object like) throws SQLException {
        if (like instanceof Object[]) {
            return rows.getArray(column).getArray();
        }
        return like instanceof byte[] ? rows.getBytes(column) : rows.getObject(column, like.getClass());
    }

    static void errorRecovery(Connection conn) throws SQLException {
        Savepoint savepoint = conn.setSavepoint();
        String state = null;
        try (Statement statement = conn.createStatement()) {
            statement.execute("INSERT INTO orders (id, customer) VALUES (1, 'bob')");
        } catch (SQLException e) {
            state = e.getSQLState();
        }
        check(state, "23505");
        conn.rollback(savepoint);
        check(table(conn.createStatement().executeQuery("SELECT * FROM orders"), "customer"), "ann");
        check(conn.isValid(60), true);
        check(conn.getTransactionIsolation(), Connection.TRANSACTION_READ_COMMITTED);
        conn.commit();
    }

    static void fetchSize(Connection conn) throws SQLException {
        try (Statement statement = conn.createStatement()) {
            statement.setFetchSize(2);
            check(table(statement.executeQuery("SELECT generate_series(1, 5) AS n"), "n"), "1, 2, 3, 4, 5");
        }
        conn.commit();
    }

    static void subscription(Connection conn, Connection writer) throws SQLException {
        try (Statement statement = conn.createStatement()) {
            statement.execute("DECLARE changes CURSOR FOR SUBSCRIBE totals");
            check(table(statement.executeQuery("FETCH ALL FROM changes"), "weir_diff", "total"), "1 5");
            writer.createStatement().execute("UPDATE orders SET amount = 7");
            check(table(statement.executeQuery("FETCH ALL FROM changes"), "weir_diff", "total"), "-1 5, 1 7");
        }
        conn.commit();
    }

    static void batches(Connection conn) throws SQLException {
        String sql = "INSERT INTO orders (customer, amount) VALUES (?, ?)";
        try (PreparedStatement insert = conn.prepareStatement(sql)) {
            for (int amount = 1; amount <= 300; amount++) {
                insert.setString(1, "batch");
                insert.setInt(2, amount);
                insert.addBatch();
            }
            check(insert.executeBatch().length, 300);
        }
        try (PreparedStatement insert = conn.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS)) {
            insert.setString(1, "batch");
            insert.setInt(2, 50);
            insert.executeUpdate();
            check(Integer.parseInt(table(insert.getGeneratedKeys(), "id")) > 300, true);
        }
        Statement statement = conn.createStatement();
        check(table(statement.executeQuery("SELECT * FROM totals WHERE customer = 'batch'"), "total"), "45200");
        check(statement.executeUpdate("DELETE FROM orders WHERE customer = 'batch'"), 301);
        conn.setAutoCommit(true);
    }

    static void metadata(DatabaseMetaData meta) throws SQLException {
        check(meta.getDatabaseMajorVersion(), 17);
        check(meta.getConnection().getSchema(), "public");
        check(table(meta.getCatalogs(), "TABLE_CAT").contains(meta.getConnection().getCatalog()), true);
        check(table(meta.getSchemas(), "TABLE_SCHEM").contains("public"), true);
        String[] kinds = {"TABLE", "VIEW", "MATERIALIZED VIEW"};
        check(table(meta.getTables(null, "public", "%", kinds), "TABLE_NAME", "TABLE_TYPE", "REMARKS"),
                "totals MATERIALIZED VIEW null, everything TABLE null, orders TABLE What was bought, large VIEW null");
        check(table(meta.getColumns(null, "public", "orders", "%"), "COLUMN_NAME", "TYPE_NAME", "IS_NULLABLE"),
                "id serial NO, customer text NO, amount int4 NO, code varchar YES");
        check(table(meta.getPrimaryKeys(null, "public", "orders"), "COLUMN_NAME", "PK_NAME"), "id orders_pkey");
        check(table(meta.getIndexInfo(null, "public", "orders", false, true), "INDEX_NAME", "COLUMN_NAME"),
                "orders_code_key code, orders_pkey id, orders_by_customer customer");
        check(table(meta.getImportedKeys(null, "public", "orders"), "FK_NAME"), "");
        check(table(meta.getFunctions(null, "public", "%"), "FUNCTION_NAME"), "");
        check(table(meta.getTablePrivileges(null, "public", "orders"), "PRIVILEGE").contains("SELECT"), true);
        check(table(meta.getTypeInfo(), "TYPE_NAME").contains("jsonb"), true);
        ResultSetMetaData columns = meta.getConnection().prepareStatement("SELECT id, code FROM orders").getMetaData();
        check(columns.getColumnTypeName(2) + columns.getPrecision(2), "varchar8");
    }
}
