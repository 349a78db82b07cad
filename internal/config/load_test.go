package config

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// head is the least that loads, on lines 1 and 2.
const head = "service: loans\ndatabase: {url: sqlite:app.db}\n"

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "app.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, text string) Config {
	t.Helper()
	c, err := Load(write(t, text))
	require.NoError(t, err)
	return c
}

// refusal returns the error that text causes, from the file's base name on.
func refusal(t *testing.T, text string) string {
	t.Helper()
	path := write(t, text)
	_, err := Load(path)
	require.ErrorAs(t, err, new(*Error), text)
	return strings.TrimPrefix(err.Error(), filepath.Dir(path)+string(filepath.Separator))
}

func TestFilesAsPeopleSaveThemReadLikeACleanOne(t *testing.T) {
	t.Setenv("BROKERS", "a:1, b:2\n")
	t.Setenv("BROKER", "b:2")
	t.Setenv("WEEK", "7d")
	const kafka = "kafka:\n  brokers: [a:1, b:2] # two\n"
	const rest = "forwarder:\n  enabled: false\ninbox:\n  attempts: 10\n  retention: 168h\n"
	const clean = head + kafka + rest
	swap := func(from, to string) string { return strings.Replace(clean, from, to, 1) }
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		return text
	}
	want := Default()
	want.Service, want.Database.URL, want.Kafka.Brokers = "loans", "sqlite:app.db", []string{"a:1", "b:2"}
	want.Forwarder.Enabled, want.Inbox.Attempts, want.Inbox.Retention = false, 10, 168*time.Hour

	for name, text := range map[string]string{
		"clean":               clean,
		"BOM":                 "\uFEFF" + clean,
		"UTF-16LE":            utf16(unicode.LittleEndian),
		"UTF-16BE":            utf16(unicode.BigEndian),
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"trailing blanks":     strings.ReplaceAll(clean, "\n", " \t\n"),
		"no last line end":    strings.TrimSpace(clean),
		"Latin-1 comment":     "# caf\xe9\n" + clean,
		"document markers":    "---\n" + clean + "...\n",
		"empty last document": "# top\n---\n" + clean + "---\n# nothing\n",
		"variable in comment": clean + "# ${NOT_SET_ANYWHERE} ${\n",
		"empty sections":      clean + "runs:\n  # lease: 3s\nadmin: {}\n",
		"brokers in a string": swap("[a:1, b:2]", "a:1,b:2,"),
		"brokers in flow map": swap("\n  brokers: [a:1, b:2]", " {brokers: [a:1,b:2]}"),
		"JSON": `{"service":"loans","database":{"url":"sqlite:app.db"},"kafka":{"brokers":["a:1","b:2"]},` +
			`"forwarder":{"enabled":false},"inbox":{"attempts":10,"retention":"7d"}}`,
		"brokers in a block":   swap("[a:1, b:2]", "\n  - a:1\n  - 'b:2'"),
		"brokers in variable":  swap("[a:1, b:2]", "${BROKERS}"),
		"variable in a list":   swap("b:2]", `"${BROKER}"]`),
		"variable in flow map": swap("\n  attempts: 10\n  retention: 168h", ` {attempts: 10, retention: "${WEEK}"}`),
		"quoted variable":      swap("168h", `"${WEEK}"`),
		"days":                 swap("168h", "7d"),
		"block scalar":         swap("168h", ">\n    168h"),
		"quoted number":        swap("10", `"10"`),
		"leading zero":         swap("10", "010"),
		"tab after a colon":    swap(" 10", "\t10"),
		"quoted boolean":       swap("false", `'False'`),
		"no for false":         swap("false", "no"),
		"string tag":           swap("loans", "!!str loans"),
		"quoted key":           swap("attempts", `"attempts"`),
		"dotted key":           swap("forwarder:\n  enabled", "forwarder.enabled"),
		"anchor":               swap("168h", "&week 168h") + "runs:\n  retention: *week\n",
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, want, load(t, text)) })
	}
}

func TestAnAliasCopiesASection(t *testing.T) {
	c := load(t, head+"forwarder:\n  backoff: &b\n    min: 1s\n    max: 2s\ninbox:\n  backoff: *b\n")
	require.Equal(t, Backoff{Min: time.Second, Max: 2 * time.Second}, c.Inbox.Backoff)
}

func TestAFaultNamesFileLineKeyAndRemedy(t *testing.T) {
	t.Setenv("EMPTY", "")
	for _, c := range []struct{ text, want string }{
		{"# nothing\n", "app.yaml: holds no settings"},
		{"runs:", "app.yaml: service: is required"},
		{"service: a\n", "app.yaml: database.url: is required"},
		{"service: a\ndatabase:\n  url: ${EMPTY}\n", "app.yaml:3: database.url: is required"},
		{"service: my loans\n", "app.yaml:1: service: must be at most 128 ASCII"},
		{"- service: a\n", `app.yaml:1: must hold "key: value" lines`},
		{"s\x00e\x00", "app.yaml: is not text"},
		{head + "#" + strings.Repeat("x", maxFileBytes), "app.yaml: is larger than the limit of 64 KiB"},
		{head + "runs: " + strings.Repeat("[", 30_000), "app.yaml:3: runs: is not valid YAML (exceeded max depth"},
		{head + "forwarder:\n  leese: 3s", "app.yaml:4: forwarder.leese: unknown key: did you mean forwarder.lease?"},
		{head + "# a\r\n# b\r\nKafka:\r\n", "app.yaml:5: Kafka: unknown key: did you mean kafka?"},
		{head + "kafka:\n  maxMessageBytes: 1", "did you mean kafka.max_message_bytes?"},
		{head + "runs:\nlease: 3s", "app.yaml:4: lease: unknown key: did you mean forwarder.lease or runs.lease?"},
		{head + "runs:\n  colour: red", "runs.colour: unknown key: the keys here are lease, poll, retention"},
		{head + "runs:\n  lease: 30", `app.yaml:4: runs.lease: a number without a unit is ambiguous`},
		{head + "runs:\n  lease: 1999ms", "app.yaml:4: runs.lease: must be at least 2s"},
		{head + "forwarder:\n  lease: 1s", "app.yaml:4: forwarder.lease: must be at least 2s"},
		{head + "runs:\n  lease:\n  poll: 1s", "app.yaml:4: runs.lease: has no value"},
		{head + "runs:\n  lease: [3s]", "app.yaml:4: runs.lease: must be one value"},
		{head + "runs:\n  lease:3s", `app.yaml:3: runs: must hold "key: value" lines, with a space after the colon`},
		{head + "runs:\n  lease:\u00a03s", "app.yaml:4: has a no-break space"},
		{head + "runs:\n\u00a0\u00a0lease: 3s", "app.yaml:4: has a no-break space"},
		{head + "runs:\n\tlease: 3s", "app.yaml:4: is indented with a tab"},
		{head + "runs:\n  lease: 3s\n  lease: 4s", "app.yaml:5: runs.lease: is given twice, first on line 4"},
		{head + "runs:\n  lease: 3s\nruns:\n  poll: 4s", "app.yaml:5: runs: is given twice, first on line 3"},
		{head + "runs:\n  lease: ${NOT_SET_ANYWHERE}", "app.yaml:4: runs.lease: the environment variable NOT_SET_ANYWHERE is not set"},
		{head + "kafka:\n  brokers: [${BROKER}]", `app.yaml:4: brokers: is not valid YAML (did not find expected ',' or ']'): check the indentation, and quote a value that holds punctuation, as in ["${NAME}"]`},
		{head + "runs:\n  lease: 3s\n  poll: 1s\n retention: 1h\nadmin: {}", "app.yaml:6: retention: is not valid YAML"},
		{head + "runs:\n  lease: ${LEASE:-3s}", "app.yaml:4: runs.lease: write a variable as ${NAME}, with no default"},
		{head + "runs:\n  lease: *a", "app.yaml:4: lease: is not valid YAML (unknown anchor)"},
		{head + "runs: &a {lease: 3s}\nforwarder:\n  <<: *a", "app.yaml:5: forwarder: merging with << is not supported"},
		{head + "runs: {lease: 3s", "app.yaml:3: runs: is not valid YAML"},
		{head + "---\nruns:\n", "app.yaml:4: starts a second YAML document"},
		{head + "---\n---\nruns:\n", "app.yaml:5: starts a second YAML document"},
		{head + "...\nruns:\n", "app.yaml:4: runs: is not valid YAML (did not find expected <document start>)"},
		{head + "inbox:\n  attempts: 1.000", `app.yaml:4: inbox.attempts: must be a whole number from 1 to 2147483647, in plain digits (found "1.000")`},
		{head + "inbox:\n  attempts: 0", "app.yaml:4: inbox.attempts: must be a whole number from 1"},
		{head + "inbox:\n  retention: 0s", "app.yaml:4: inbox.retention: must be at least 1ms"},
		{head + "inbox:\n  backoff:\n    min: 1m", "app.yaml:5: inbox.backoff.min: min (1m) must not be above max (5s)"},
		{head + "inbox:\n  backoff:\n    max: 9ms", "app.yaml:5: inbox.backoff.max: min (50ms) must not be above max (9ms)"},
		{head + "forwarder:\n  enabled: maybe", "app.yaml:4: forwarder.enabled: must be true or false"},
		{head + "kafka:\n  brokers: [a:1, b]", "app.yaml:4: kafka.brokers: address 2 must be host:port"},
		{head + "kafka:\n  brokers: PLAINTEXT://a:1", "kafka.brokers: address 1 must be host:port with no scheme"},
		{head + "kafka:\n  create_topics: true", "app.yaml:4: kafka.create_topics: is ambiguous without the number of partitions and replicas: write false, or a layout such as {partitions: 12, replicas: 3}"},
		{head + "kafka:\n  create_topics: {partitions: 3}", "app.yaml:4: kafka.create_topics.partitions: needs kafka.create_topics.replicas too"},
		{head + "kafka:\n  create_topics: {}", "app.yaml:4: kafka.create_topics: must be one value"},
		{head + "inbox:\n  attempts: 1e3", "app.yaml:4: inbox.attempts: must be a whole number"},
		{head + "inbox:\n  attempts: 0x10", "app.yaml:4: inbox.attempts: must be a whole number"},
		{head + "admin:\n  token: null", "app.yaml:4: admin.token: has no value"},
		{head + "kafka:\n  create_topics:\n    partition: 3", "app.yaml:5: kafka.create_topics.partition: unknown key: did you mean kafka.create_topics.partitions?"},
		{head + "kafka:\n  create_topics: {partitions: 0, replicas: 0}", "kafka.create_topics.partitions: must be a whole number from 1"},
		{head + "admin:\n  listen: 9464", "app.yaml:4: admin.listen: must be host:port"},
		{head + "admin:\n  token: caf\xe9", "app.yaml:4: admin.token: is not valid UTF-8"},
		{head + "admin:\n  token: “abc”", "app.yaml:4: admin.token: is in curly quotes"},
	} {
		t.Run(c.want, func(t *testing.T) { require.Contains(t, refusal(t, c.text), c.want) })
	}
}

func TestNoFaultShowsASecret(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	for _, text := range []string{
		"database:\n  url: postgres://app:hunter2#x@db/app",
		"database:\n  url: postgres://app:hunter2/x@db/app",
		"database:\n  url: postgres://app:12/hunter2@db/app",
		"database:\n  url: postgres://app:12?a=hunter2@db/app",
		"database:\n  url: postgres://app:%hunter2@db/app",
		"database:\n  url: postgres://db/app?password=%hunter2",
		"database:\n  url: mysql://app:hunter2@db/app",
		"database:\n  url: host=db password=hunter2",
		"database:\n  url: \"postgres://app:hunter2@db/app",
		"database:\n  url:postgres://app:hunter2@db/app",
		"database:\n  uri: postgres://app:hunter2@db/app",
		"database: postgres://app:hunter2@db/app",
		"database:\n  max_connections: 5\n    url:postgres://app:hunter2@db/app",
		head + "admin: {token: a,hunter2}",
		head + "admin:\n  token: *hunter2",
		head + "admin:\n  token: *-hunter2",
		head + "admin:\n  token: a\nhunter2: [",
		head + "admin:\n  token: &hunter2",
		head + "admin:\n  token: !hunter2",
		head + "admin:\n  token: @hunter2",
		head + "admin:\n  token: |hunter2\n",
		head + "admin:\n  token: >hunter2\n  listen: ''",
		head + "admin:\n  token: [hunter2]",
		head + "admin:\n  token: hunter2: x",
		head + "admin:\n  token: a${hunter2",
		head + "admin:\n  token: hunter2\n listen: [",
		head + "runs:\n  lease: ${SECRET}",
		head + "kafka:\n  brokers: app:${SECRET}@a:1",
	} {
		require.NotContains(t, refusal(t, "# case\n"+text), "hunter2", text)
		require.NotContains(t, refusal(t, "# case\n"+text), "is required", text)
	}
}

func TestAVariableIsTextAndNeverYAML(t *testing.T) {
	const tricky = `x", listen: ":1"} # ${OTHER} *a`
	t.Setenv("TOKEN", tricky)
	require.Equal(t, Admin{Token: tricky}, load(t, head+`admin: {token: "${TOKEN}"}`).Admin)
	require.Equal(t, Admin{Token: tricky}, load(t, head+"admin:\n  token: ${TOKEN}").Admin)
}

func TestTextIsKeptAsWritten(t *testing.T) {
	for written, want := range map[string]string{
		"$${HOME}": "${HOME}", "$HOME$$": "$HOME$$", "007": "007", "1.50": "1.50", "0x1F": "0x1F", "True": "True",
		"010": "010", "1e3": "1e3", "1_000": "1_000", "2027-01-02": "2027-01-02", "a:1{b},c?": "a:1{b},c?",
	} {
		require.Equal(t, want, load(t, head+"admin:\n  token: "+written).Admin.Token)
	}
}

func TestAPasswordFromAVariableNeedsNoEncoding(t *testing.T) {
	const password = "p@ss/w#r%41d?:&=+ é"
	t.Setenv("PASSWORD", password)
	t.Setenv("ADDRESS", "db:5432/app")
	c := load(t, "service: a\ndatabase:\n  url: postgresql://app:${PASSWORD}@${ADDRESS}?sslpassword=${PASSWORD}&a=b")

	parsed, err := url.Parse(c.Database.URL)
	require.NoError(t, err)
	require.Equal(t, url.UserPassword("app", password), parsed.User)
	require.Equal(t, "db:5432/app", parsed.Host+parsed.Path)
	require.Equal(t, url.Values{"sslpassword": {password}, "a": {"b"}}, parsed.Query())
}

func TestAWholeURLFromAVariableIsKept(t *testing.T) {
	const whole = "postgres://app:p%40ss@db/app?sslmode=disable"
	t.Setenv("DATABASE_URL", whole)
	require.Equal(t, whole, load(t, "service: a\ndatabase:\n  url: ${DATABASE_URL}").Database.URL)
}

func TestReadServesAnotherProgramsKeys(t *testing.T) {
	var name string
	wait := time.Second
	keys := []Key{Text("shop.name", &name).Required(), Duration("shop.wait", &wait, 0)}

	require.NoError(t, Read(write(t, "shop: {name: corner}"), keys))
	require.Equal(t, "corner", name)
	require.Equal(t, time.Second, wait)
	require.ErrorContains(t, Read(write(t, head), keys), "app.yaml:1: service: unknown key")
}
