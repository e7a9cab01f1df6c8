package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// An alias is a variable of Delibera.Server, the .NET original.
type alias struct {
	name    string
	setting string // empty when we have no equivalent and only check the value
	convert func(string) (string, error)
}

func aliases() []alias {
	return []alias{
		{"Delibera__Redis__ConnectionString", "DELIBERA_REDIS_URL", fromConnectionString},
		{"Delibera__Redis__StreamMaxLength", "DELIBERA_STREAM_MAXLEN", fromStreamCap},
		{"Delibera__Redis__StateKeyTtl", "DELIBERA_STATE_TTL", fromTimeSpan},
		{"Delibera__Redis__BlockMs", "DELIBERA_BLOCK", fromMilliseconds},
		{"Delibera__Redis__BatchSize", "DELIBERA_BATCH_SIZE", unchanged},
		{"Delibera__Redis__StalledThresholdMs", "DELIBERA_STALLED_AFTER", fromMilliseconds},
		{"Delibera__Redis__WorkerConsumerName", "DELIBERA_WORKER_NAME", unchanged},
		{"Delibera__Providers__DefaultType", "DELIBERA_PROVIDER", unchanged},
		{"Delibera__Providers__DefaultEndpoint", "DELIBERA_PROVIDER_URL", unchanged},
		{"Delibera__Providers__ApiKey", "DELIBERA_PROVIDER_API_KEY", unchanged},
		{"Delibera__Providers__DefaultModel", "DELIBERA_MODEL", unchanged},
		{"Delibera__Providers__EmbeddingModel", "DELIBERA_EMBEDDING_MODEL", unchanged},
		{"Delibera__Rag__Enabled", "DELIBERA_VECTOR_STORE", offIfFalse},
		{"Delibera__Rag__ProviderType", "DELIBERA_VECTOR_STORE", unchanged},
		{"Delibera__Rag__ConnectionString", "DELIBERA_VECTOR_STORE_URL", unchanged},
		{"Delibera__Strategy", "DELIBERA_STRATEGY", unchanged},
		{"Delibera__MaxRounds", "DELIBERA_MAX_ROUNDS", unchanged},
		{"Delibera__Temperature", "DELIBERA_TEMPERATURE", unchanged},
		{"Delibera__Server__DefaultTenantId", "DELIBERA_DEFAULT_TENANT", unchanged},
		{"Delibera__Output__Directory", "DELIBERA_OUTPUT_DIR", unchanged},
		{"Delibera__Server__Telemetry__OtlpEndpoint", "", unchanged}, // package telemetry reads it

		{"Delibera__Redis__JobStreamKey", "", only("delibera:jobs")},
		{"Delibera__Redis__EventStreamKey", "", only("delibera:events")},
		{"Delibera__Redis__StateKeyPrefix", "", only("delibera:state:")},
		{"Delibera__Redis__WorkerConsumerGroup", "", only("workers")},
		{"Delibera__Redis__OrchestratorConsumerGroup", "", only("orchestrator")},
	}
}

func unchanged(s string) (string, error) { return s, nil }

// only refuses a renamed key or group. People rename them to keep two
// installations apart, so ignoring the name would mix their jobs.
func only(fixed string) func(string) (string, error) {
	return func(s string) (string, error) {
		if s != fixed {
			return "", fmt.Errorf("%q cannot be renamed on its own; "+
				"unset this variable and keep installations apart with DELIBERA_KEY_PREFIX", fixed)
		}
		return s, nil
	}
}

// offIfFalse leaves the choice of a store to the next variable if it is true.
func offIfFalse(s string) (string, error) {
	switch enabled, err := strconv.ParseBool(strings.ToLower(s)); {
	case err != nil:
		return "", fmt.Errorf("%.60q is not true or false", s)
	case enabled:
		return "", errNoValue
	default:
		return string(StoreOff), nil
	}
}

var errNoValue = errors.New("the variable gives no value")

// fromStreamCap honours 0, which the .NET server reads as no cap.
func fromStreamCap(s string) (string, error) {
	if s == "0" {
		return strconv.Itoa(math.MaxInt32), nil
	}
	return s, nil
}

func fromMilliseconds(s string) (string, error) {
	if _, err := strconv.ParseInt(s, 10, 64); err != nil {
		return "", fmt.Errorf("%.60q is not a whole number of milliseconds", s)
	}
	return s + "ms", nil
}

// timeSpan matches days alone, or [days.]hours:minutes[:seconds[.fraction]].
var timeSpan = regexp.MustCompile(`^(?:(\d{1,5})|(?:(\d{1,5})\.)?(\d{1,5}):([0-5]?\d)(?::([0-5]?\d(?:\.\d{1,7})?))?)$`)

// fromTimeSpan reads 24:00:00 as the 24 hours that its author meant, although
// .NET takes it for 24 days.
func fromTimeSpan(s string) (string, error) {
	m := timeSpan.FindStringSubmatch(s)
	if m == nil {
		return "", fmt.Errorf("%.60q is not a TimeSpan such as 1.00:00:00 (days.hours:minutes:seconds)", s)
	}
	days, _ := strconv.Atoi(cmp.Or(m[1], m[2], "0")) // the pattern admits only digits
	return fmt.Sprintf("%dh%sh%sm%ss", days*24, cmp.Or(m[3], "0"), cmp.Or(m[4], "0"), cmp.Or(m[5], "0")), nil
}
