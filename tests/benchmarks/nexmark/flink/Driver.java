import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/** Runs scripts on a Flink cluster inside this JVM, and prints one JSON line for each. */
public final class Driver {
  private static final List<Counter> sourceRows = new CopyOnWriteArrayList<>();
  private static final List<Counter> sinkRows = new CopyOnWriteArrayList<>();
  private static final List<Counter> lateRows = new CopyOnWriteArrayList<>();

  /** Keeps hold of the few Flink metrics that the report needs. */
  public static final class Probe implements MetricReporterFactory, MetricReporter {
    @Override public MetricReporter createMetricReporter(Properties p) { return this; }
    @Override public void open(MetricConfig c) {}
    @Override public void close() {}
    @Override public void notifyOfRemovedMetric(Metric m, String name, MetricGroup g) {}

    @Override
    public void notifyOfAddedMetric(Metric m, String name, MetricGroup g) {
      String operator = g.getAllVariables().getOrDefault("<operator_name>", "");
      if (name.equals("numRecordsOut") && operator.startsWith("Source:")) {
        sourceRows.add((Counter) m);
      } else if (name.equals("numRecordsIn") && operator.matches(".*(Writer|Sink).*")) {
        sinkRows.add((Counter) m);
      } else if (name.equals("numLateRecordsDropped")) {
        lateRows.add((Counter) m);
      }
    }
  }

  /** Arguments: PROPERTIES_FILE [KEY=VALUE]... -- SCRIPT... */
  public static void main(String[] arguments) {
    try {
      List<String> args = List.of(arguments);
      int dashes = args.indexOf("--");
      Configuration config = configuration(Path.of(args.get(0)), args.subList(1, dashes));
      for (String script : args.subList(dashes + 1, args.size())) {
        System.out.println(run(config, script));
      }
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  private static Configuration configuration(Path properties, List<String> overrides) throws Exception {
    Properties file = new Properties();
    try (Reader r = Files.newBufferedReader(properties)) {
      file.load(r);
    }
    Configuration config = new Configuration();
    file.forEach((k, v) -> config.setString((String) k, (String) v));
    for (String override : overrides) {
      String[] kv = override.split("=", 2);
      config.setString(kv[0], kv[1]);
    }
    config.setString("metrics.reporter.probe.factory.class", Probe.class.getName());
    return config;
  }

  /** Runs a script's definitions, and then the job at its end. */
  private static String run(Configuration config, String script) throws Exception {
    List.of(sourceRows, sinkRows, lateRows).forEach(List::clear);
    DigestSink.totalRows.set(0);
    DigestSink.totalSum.set(0);
    TableEnvironment env = TableEnvironment.create(config);
    List<String> sql = statements(script);
    String last = sql.remove(sql.size() - 1);
    sql.forEach(env::executeSql);

    JobClient client = submit(env, config, last).getJobClient().orElseThrow();
    CompletableFuture<JobExecutionResult> job = client.getJobExecutionResult();
    double cpuAtStart = cpuSeconds();
    long limit = Long.parseLong(config.getString("driver.limit-millis", "0"));
    try {
      return report((limit > 0 ? job.get(limit, TimeUnit.MILLISECONDS) : job.get()).getNetRuntime(), cpuAtStart, false);
    } catch (TimeoutException e) {
      String report = report(limit, cpuAtStart, true);
      if (!job.isDone()) {
        client.cancel();
      }
      job.handle((result, cancellation) -> result).get();
      return report;
    }
  }

  /**
   * Plans a job and starts the cluster, and returns once the job is accepted. A CREATE TABLE AS names
   * its own sink. A bare query goes to the connector in driver.sink.
   */
  private static TableResult submit(TableEnvironment env, Configuration config, String statement) {
    if (statement.strip().startsWith("CREATE")) {
      return env.executeSql(statement);
    }
    String connector = config.getString("driver.sink", "blackhole");
    return env.sqlQuery(statement).executeInsert(TableDescriptor.forConnector(connector).build());
  }

  private static String report(long millis, double cpuAtStart, boolean unfinished) {
    return String.format(Locale.ROOT,
        "{\"events\":%d,\"seconds\":%.3f,\"cpuSeconds\":%.2f,\"rows\":%d,\"lateRows\":%d,\"unfinished\":%b,"
            + "\"digest\":{\"rows\":%d,\"sum\":%d}}",
        sum(sourceRows), millis / 1e3, cpuSeconds() - cpuAtStart, sum(sinkRows), sum(lateRows), unfinished,
        DigestSink.totalRows.get(), DigestSink.totalSum.get());
  }

  private static List<String> statements(String script) {
    List<String> out = new ArrayList<>();
    for (String s : script.replaceAll("(?m)^--.*$", "").split(";")) {
      if (!s.isBlank()) {
        out.add(s);
      }
    }
    return out;
  }

  private static long sum(List<Counter> counters) {
    return counters.stream().mapToLong(Counter::getCount).sum();
  }

  private static double cpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
  }
}
