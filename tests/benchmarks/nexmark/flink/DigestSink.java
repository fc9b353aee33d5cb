import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.types.RowKind;

/**
 * The connector 'digest' takes changes of one BIGINT column. It keeps the number and the sum of
 * the rows that they leave, and so checks a result by value at about the cost of a blackhole.
 */
public final class DigestSink implements DynamicTableSinkFactory, DynamicTableSink {
  static final AtomicLong totalRows = new AtomicLong();
  static final AtomicLong totalSum = new AtomicLong();

  @Override public String factoryIdentifier() { return "digest"; }
  @Override public Set<ConfigOption<?>> requiredOptions() { return Set.of(); }
  @Override public Set<ConfigOption<?>> optionalOptions() { return Set.of(); }
  @Override public DynamicTableSink createDynamicTableSink(DynamicTableSinkFactory.Context c) { return this; }

  @Override public ChangelogMode getChangelogMode(ChangelogMode requested) { return ChangelogMode.all(); }
  @Override public DynamicTableSink copy() { return this; }
  @Override public String asSummaryString() { return "digest"; }

  @Override
  public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context c) {
    return SinkV2Provider.of(context -> new Writer());
  }

  /** Adds to the totals only when it is closed, so that the tasks share nothing while they run. */
  private static final class Writer implements SinkWriter<RowData> {
    private long rows;
    private long sum;

    @Override
    public void write(RowData row, SinkWriter.Context c) {
      RowKind kind = row.getRowKind();
      long weight = kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER ? 1 : -1;
      rows += weight;
      sum += weight * row.getLong(0);
    }

    @Override public void flush(boolean endOfInput) {}

    @Override
    public void close() {
      totalRows.addAndGet(rows);
      totalSum.addAndGet(sum);
    }
  }
}
