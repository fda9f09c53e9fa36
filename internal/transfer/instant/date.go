package instant

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// Order says which comes first in a date that does not start with its year.
type Order string

// Without an order, only a date that has one reading is accepted.
const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
)

var errTwoWays = errors.New("could have its day or its month first; pass --date-order=dmy or --date-order=mdy, or write it as 2024-01-31")

// plainLayouts cannot be misread, once punctuation has become spaces.
var plainLayouts = []string{
	"2006 1 2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "Mon 2 Jan 2006", "Mon Jan 2 2006",
}

var (
	punctuation = strings.NewReplacer("-", " ", "/", " ", ".", " ", ",", " ")
	shortYear   = regexp.MustCompile(`^\d\d? \d\d? \d\d$`)
)

// parseDate returns the date's midnight in UTC.
func parseDate(text string, order Order) (time.Time, error) {
	text = punctuation.Replace(text)
	if day, err := parseAny(text, plainLayouts...); err == nil {
		return day, nil
	}
	switch {
	case order == DayFirst:
		return parseAny(text, "2 1 2006", "2 1 06")
	case order == MonthFirst:
		return parseAny(text, "1 2 2006", "1 2 06")
	case shortYear.MatchString(text): // Even the year could be at either end.
		return time.Time{}, errTwoWays
	}
	dayFirst, err := parseAny(text, "2 1 2006")
	monthFirst, otherErr := parseAny(text, "1 2 2006")
	switch {
	case err != nil:
		return monthFirst, otherErr
	case otherErr == nil && !dayFirst.Equal(monthFirst):
		return time.Time{}, errTwoWays
	}
	return dayFirst, nil
}

func parseAny(text string, layouts ...string) (time.Time, error) {
	for _, layout := range layouts {
		if day, err := time.Parse(layout, text); err == nil {
			return day, nil
		}
	}
	return time.Time{}, errUnknown
}
