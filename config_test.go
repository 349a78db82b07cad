package millrace

import (
	"io/fs"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
)

// settingFields returns the leaves of a settings struct by their path.
func settingFields(path string, v reflect.Value, leaves map[string]reflect.Value) map[string]reflect.Value {
	if v.Kind() != reflect.Struct {
		leaves[path] = v
		return leaves
	}
	for field, value := range v.Fields() {
		settingFields(path+"."+field.Name, value, leaves)
	}
	return leaves
}

// requireEveryFieldCopied sets one field at a time, so that a swap shows as well as a loss.
func requireEveryFieldCopied[From, To any](t *testing.T, convert func(From) To) {
	t.Helper()
	var from From
	fields := settingFields("", reflect.ValueOf(&from).Elem(), map[string]reflect.Value{})
	for path, field := range fields {
		switch field.Kind() {
		case reflect.String:
			field.SetString(path)
		case reflect.Bool:
			field.SetBool(true)
		case reflect.Slice:
			field.Set(reflect.ValueOf([]string{path}))
		default:
			field.SetInt(7)
		}
		copied := settingFields("", reflect.ValueOf(convert(from)), map[string]reflect.Value{})
		require.Len(t, copied, len(fields))
		for name, want := range fields {
			require.Contains(t, copied, name)
			require.Equal(t, want.Interface(), copied[name].Interface(), "%s, with only %s set", name, path)
		}
		field.SetZero()
	}
}

func TestConfigLosesNoFieldInEitherDirection(t *testing.T) {
	requireEveryFieldCopied(t, Config.internal)
	requireEveryFieldCopied(t, publicConfig)
}

func TestReferenceFileHoldsTheDefaults(t *testing.T) {
	want := DefaultConfig()
	want.Service = "calculator"
	want.Database.URL = "sqlite:data/app.db"
	want.Kafka.Brokers = []string{"localhost:9092"}

	got, err := LoadConfig("config/millrace.yaml")

	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestLoadConfigNamesAMissingFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent.yaml")

	_, err := LoadConfig(path)

	require.ErrorAs(t, err, new(*config.Error))
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, path)
}
