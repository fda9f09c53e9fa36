// Package instant reads times as databases, programs and spreadsheets write them.
//
// It never guesses: text that could mean two instants is an error, which
// continues a sentence that starts with the text and says what to do.
package instant

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Parser holds what the text of a time may leave unsaid.
type Parser struct {
	// Zone is for times without an offset. Nil is UTC.
	Zone *time.Location
	// Order is for dates such as 01/02/2024.
	Order Order
}

var errUnknown = errors.New("is not a time; write it as 2024-01-31 09:30:00, with an offset such as +08:00 unless --timezone applies")

// written splits a time into its date, its clock and its zone.
var written = regexp.MustCompile(`(?i)^(.+?)` +
	`(?:(?:T|,? +)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M)?` +
	` ?(Z|UTC|GMT)?(?:([+-]\d\d)(?::?(\d\d))?(?: UTC)?)?)?$`)

// Parse reads a date with an optional clock and offset, or a count since 1970.
func (p Parser) Parse(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	if number.MatchString(text) {
		return parseEpoch(text)
	}
	// Newer locale data puts a narrow space before AM.
	parts := written.FindStringSubmatch(strings.Join(strings.Fields(text), " "))
	if parts == nil {
		return time.Time{}, errUnknown
	}
	day, err := parseDate(parts[1], p.Order)
	if err != nil {
		return time.Time{}, err
	}
	clock, err := parseClock(parts[2], parts[3], parts[4], parts[5], parts[6])
	if err != nil {
		return time.Time{}, err
	}
	wall, utc, hours, minutes := day.Add(clock), parts[7], parts[8], parts[9]
	switch {
	case hours != "":
		offset, err := time.Parse("-0700", hours+cmp.Or(minutes, "00"))
		if err != nil {
			return time.Time{}, errUnknown
		}
		return withOffsetOf(wall, offset), nil
	case utc != "" || p.Zone == nil:
		return wall, nil
	}
	return inZone(wall, p.Zone)
}

func parseClock(hours, minutes, seconds, fraction, meridiem string) (time.Duration, error) {
	h, m, s := atoi(hours), atoi(minutes), atoi(seconds)
	if h > 23 || m > 59 || s > 59 || meridiem != "" && (h < 1 || h > 12) {
		return 0, errUnknown
	}
	if meridiem != "" {
		h %= 12
	}
	if strings.EqualFold(meridiem, "PM") {
		h += 12
	}
	return time.Duration(h*3600+m*60+s)*time.Second + time.Duration(nanoseconds(fraction)), nil
}

// inZone finds the one instant at which the zone's clocks showed wall. Where
// there are two or none, time.Date would pick one.
func inZone(wall time.Time, zone *time.Location) (time.Time, error) {
	const day = 24 * time.Hour
	var found time.Time
	for _, nearby := range []time.Time{wall.Add(-day), wall.Add(day)} {
		candidate := withOffsetOf(wall, nearby.In(zone))
		if !withOffsetOf(wall, candidate.In(zone)).Equal(candidate) {
			continue
		}
		if !found.IsZero() && !found.Equal(candidate) {
			return time.Time{}, fmt.Errorf("came twice in %s, as the clocks went back; add its offset, %s or %s",
				zone, found.In(zone).Format("-07:00"), candidate.In(zone).Format("-07:00"))
		}
		found = candidate
	}
	if found.IsZero() {
		return found, fmt.Errorf("never came in %s, as the clocks went forward; check --timezone, or add its offset", zone)
	}
	return found, nil
}

// withOffsetOf reads wall, which is labelled UTC, at the offset that other has.
func withOffsetOf(wall, other time.Time) time.Time {
	_, seconds := other.Zone()
	return wall.Add(-time.Duration(seconds) * time.Second)
}

var number = regexp.MustCompile(`^\d+(\.\d+)?$`)

// parseEpoch tells the unit from the count of digits, which is safe for times
// since 2001. Shorter numbers may be a spreadsheet's days, or a date such as 20240131.
func parseEpoch(text string) (time.Time, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	switch len(whole) {
	case 9, 10, 13, 16, 19:
		seconds := min(len(whole), 10)
		return time.Unix(atoi(whole[:seconds]), nanoseconds(whole[seconds:]+fraction)), nil
	}
	return time.Time{}, errors.New("could be days, seconds, milliseconds or a date; write it as 2024-01-31 09:30:00")
}

func nanoseconds(fraction string) int64 { return atoi((fraction + "000000000")[:9]) }

// atoi reads digits that a pattern has matched. None is 0.
func atoi(digits string) int64 {
	n, _ := strconv.ParseInt(cmp.Or(digits, "0"), 10, 64)
	return n
}
