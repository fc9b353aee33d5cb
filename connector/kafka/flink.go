package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/sql"
)

// Create makes the topic with one partition, so that its records are in one order.
func (t *Topic) Create(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 6*patience)
	defer cancel()
	if _, err := kadm.NewClient(t.client).CreateTopic(ctx, 1, -1, map[string]*string{"cleanup.policy": new("delete")}, t.name); err != nil {
		return sql.Errorf(sql.ConnectionFailure, "cannot make the topic %q at %s: %v", t.name, t.brokers, err)
	}
	return t.await(ctx)
}

// Delete deletes the topic, if it exists.
func (t *Topic) Delete(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := kadm.NewClient(t.client).DeleteTopic(ctx, t.name); err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return sql.Errorf(sql.ConnectionFailure, "cannot delete the topic %q at %s: %v", t.name, t.brokers, err)
	}
	return nil
}

// Written returns the offset after the first partition's last record, committed or not,
// and whether every transaction before it has ended.
func (t *Topic) Written(ctx context.Context) (end int64, settled bool, err error) {
	stable, err := t.End(ctx)
	if err != nil {
		return 0, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ends, err := kadm.NewClient(t.client).ListEndOffsets(ctx, t.name)
	if err = cmp.Or(err, ends.Error()); err != nil {
		return 0, false, t.unreachable(err)
	}
	end = ends[t.name][0].Offset
	return end, end == stable.Offsets[0], nil
}

// Available returns, for each partition, the first offset from start on that the topic holds.
func (t *Topic) Available(ctx context.Context, start map[int32]int64) (map[int32]int64, error) {
	first, err := t.positionAt(ctx, earliest)
	for partition, offset := range first.Offsets {
		first.Offsets[partition] = max(offset, start[partition])
	}
	return first.Offsets, err
}

// CommitStart commits an offset of every partition to a group. It is zero for those that start lacks.
func (t *Topic) CommitStart(ctx context.Context, group string, start map[int32]int64) error {
	end, err := t.End(ctx)
	if err != nil {
		return err
	}
	var offsets kadm.Offsets
	for partition := range end.Offsets {
		offsets.AddOffset(t.name, partition, start[partition], -1)
	}
	ctx, cancel := context.WithTimeout(ctx, 12*patience)
	defer cancel()
	for {
		// A new cluster takes a while to have a coordinator of groups.
		err := kadm.NewClient(t.client).CommitAllOffsets(ctx, group, offsets)
		if err == nil {
			return nil
		}
		if !kerr.IsRetriable(err) || !routine.Sleep(ctx, 200*time.Millisecond) {
			return sql.Errorf(sql.ConnectionFailure, "cannot commit offsets to the consumer group %q at %s: %v", group, t.brokers, err)
		}
	}
}

// Kafka's names for how the last transaction of a transactional id has ended.
const (
	Aborted   = "CompleteAbort"
	Committed = "CompleteCommit"
)

// Transactions lists the transactional ids on the topic's cluster that have the prefix and are in the state.
func (t *Topic) Transactions(ctx context.Context, prefix, state string) (ids []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	listed, err := kadm.NewClient(t.client).ListTransactions(ctx, nil, []string{state})
	if err != nil {
		return nil, sql.Errorf(sql.ConnectionFailure, "cannot list the transactions at %s: %v", t.brokers, err)
	}
	for _, transaction := range listed.Sorted() {
		if strings.HasPrefix(transaction.TxnID, prefix) {
			ids = append(ids, transaction.TxnID)
		}
	}
	return ids, nil
}

// javaSecurity is where Flink's SQL connector keeps Kafka's login modules.
const javaSecurity = "org.apache.flink.kafka.shaded.org.apache.kafka.common.security."

// ForFlink returns the options with which Flink's connector reaches the same topic. Each secret passes through hide.
func ForFlink(options option.Set, hide func(string) string) (map[string]string, error) {
	for _, name := range []string{pemAuthority, pemCertificate, pemKey} {
		if options[name+".location"] != "" {
			return nil, sql.Unsupported("the option %q with engine = 'flink'", name+".location").WithHint("Give its text in %s.pem.", name)
		}
	}
	if verify, _ := options.Bool(optionVerify, true); !verify {
		return nil, sql.Unsupported("turning %q off with engine = 'flink'", optionVerify)
	}
	brokers := strings.FieldsFunc(brokersOf(options), func(r rune) bool { return r == ',' || r == ' ' })
	java := map[string]string{"connector": "kafka", optionTopic: options[optionTopic], optionBrokersS: strings.Join(brokers, ",")}
	protocol := strings.ToUpper(options[optionProtocol])
	if protocol != "" {
		java[optionProtocol] = protocol
	}
	if strings.Contains(protocol, "SASL") {
		module := "scram.ScramLoginModule"
		if java[optionMechanism] = strings.ToUpper(cmp.Or(options[optionMechanism], "PLAIN")); java[optionMechanism] == "PLAIN" {
			module = "plain.PlainLoginModule"
		}
		escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace
		java["properties.sasl.jaas.config"] = fmt.Sprintf(`%s%s required username="%s" password="%s";`,
			javaSecurity, module, escape(options[optionUser]), hide(escape(hide(options[optionPassword]))))
	}
	if authority := options[pemAuthority+".pem"]; authority != "" {
		java["properties.ssl.truststore.type"], java["properties.ssl.truststore.certificates"] = "PEM", authority
	}
	if key := options[pemKey+".pem"]; key != "" {
		java["properties.ssl.keystore.type"], java["properties.ssl.keystore.key"] = "PEM", hide(key)
		java["properties.ssl.keystore.certificate.chain"] = options[pemCertificate+".pem"]
	}
	return java, nil
}
