package avro

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/weirdb/weir/connector/internal/option"
)

// ForFlink returns the options with which Flink's format reaches the same
// registry, which NewRegistry has accepted. Each secret passes through hide.
func ForFlink(options option.Set, hide func(string) string) map[string]string {
	user, password := options[optionUser], options[optionPassword]
	var urls []string
	for text := range strings.SplitSeq(options[optionRegistry], ",") {
		if u, err := url.Parse(strings.TrimSpace(text)); err == nil {
			if u.User != nil {
				user = u.User.Username()
				password, _ = u.User.Password()
			}
			u.User = nil
			urls = append(urls, strings.TrimSuffix(u.String(), "/"))
		}
	}
	java := map[string]string{"format": "avro-confluent", "avro-confluent.url": strings.Join(urls, ",")}
	if user != "" {
		java["avro-confluent.basic-auth.credentials-source"], java["avro-confluent.basic-auth.user-info"] = "USER_INFO", hide(user+":"+hide(password))
	}
	return java
}

// FlinkType returns the type as which Flink reads t, or the empty string if there is none.
func (t *Type) FlinkType() string {
	if t = t.Required(); t.Kind == "bytes" && t.Logical == "decimal" && t.Precision <= 38 {
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	}
	return map[string]string{"boolean": "BOOLEAN", "int": "BIGINT", "long": "BIGINT", "float": "FLOAT", "double": "DOUBLE", "string": "STRING"}[t.Kind]
}
