package instant_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/transfer/instant"
)

func parser(t *testing.T, zone string, order instant.Order) instant.Parser {
	t.Helper()
	location, err := instant.ParseZone(zone)
	require.NoError(t, err)
	return instant.Parser{Zone: location, Order: order}
}

func assertReads(t *testing.T, p instant.Parser, want string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		got, err := p.Parse(text)
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, got.UTC().Format(time.RFC3339Nano), text)
		}
	}
}

func TestSpellingsOfOneInstant(t *testing.T) {
	t.Parallel()
	shanghai := parser(t, "Asia/Shanghai", "")
	assertReads(t, shanghai, "2021-12-28T11:50:01Z",
		"2021-12-28T11:50:01Z", "2021-12-28 19:50:01", "2021-12-28T19:50:01", "2021/12/28 19:50:01",
		"2021-12-28 11:50:01+00", "2021-12-28 17:20:01+05:30", "2021-12-28 08:20:01 -0330", "2021-12-28 11:50:01 UTC",
		"2021-12-28 11:50:01 +0000 UTC", "28.12.2021 19:50:01", "12/28/2021 7:50:01 PM", "12/28/2021, 7:50:01\u202fpm",
		"Tue, 28 Dec 2021 11:50:01 GMT", "December 28, 2021 19:50:01", "28-Dec-2021 19:50:01",
		"1640692201", "1640692201000", "1640692201000000", "1640692201000000000")
	assertReads(t, shanghai, "2021-12-28T11:50:01.25Z", "2021-12-28 11:50:01.250000+00", "1640692201.25", "1640692201250")
	assertReads(t, parser(t, "-03:00", ""), "2021-12-28T03:00:00Z", "2021-12-28", "2021-12-28 0:00", "2021-12-28 12:00 AM")
	assertReads(t, instant.Parser{}, "2024-02-02T00:00:00Z", "2024-02-02", "2/2/2024")
}

func TestOrderSettlesADate(t *testing.T) {
	t.Parallel()
	assertReads(t, parser(t, "UTC", instant.DayFirst), "2024-02-01T00:00:00Z", "01/02/2024", "1.2.24", "2024-02-01")
	assertReads(t, parser(t, "UTC", instant.MonthFirst), "2024-01-02T00:00:00Z", "01/02/2024", "1/2/24")
	_, err := parser(t, "UTC", instant.MonthFirst).Parse("28/12/2021")
	assert.Error(t, err)
}

func TestNothingIsGuessed(t *testing.T) {
	t.Parallel()
	berlin := parser(t, "Europe/Berlin", "")
	for text, want := range map[string]string{
		"01/02/2024 10:00":        "--date-order",
		"21-12-28":                "--date-order",
		"44558.8":                 "could be days",
		"20211228":                "could be days",
		"202112281950":            "could be days",
		"2021-10-31 02:30:00":     "came twice in Europe/Berlin, as the clocks went back; add its offset, +02:00 or +01:00",
		"2021-03-28 02:30:00":     "never came",
		"2021-12-28 19:50:01 CST": "is not a time",
		"2021-02-30":              "is not a time",
		"2021-12-28 25:00":        "is not a time",
		"yesterday":               "is not a time",
	} {
		_, err := berlin.Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
	assertReads(t, berlin, "2021-10-31T02:00:00Z", "2021-10-31 03:00:00")
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"2021-12-28T11:50:01Z", "28.12.2021 19:50:01,5 +0530", "Dec 28, 2021 7:50 PM", "1640692201.25"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := instant.Parser{}.Parse(text)
		if err != nil {
			return
		}
		for _, order := range []instant.Order{instant.DayFirst, instant.MonthFirst} {
			if other, err := (instant.Parser{Order: order}).Parse(text); err == nil {
				assert.True(t, got.Equal(other), "without an order, %q was guessed", text)
			}
		}
	})
}
