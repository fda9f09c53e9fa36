package transfer

import (
	"regexp"
	"strings"
	"time"

	"github.com/alexedwards/argon2id"
	"github.com/go-json-experiment/json"
	"github.com/lib/pq"

	"github.com/tributary-feed/tributary/internal/model"
)

func (f *fields) boolean(column string) bool {
	text := f.value(column)
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1", "1.0":
		return true
	case "false", "f", "no", "n", "0", "0.0", "":
	default:
		f.refuse(column, "%.40q is neither true nor false; write true or false, or 1 or 0", text)
	}
	return false
}

func (f *fields) time(column string) *time.Time {
	text := f.value(column)
	if text == "" || strings.HasPrefix(text, "0000-00-00") { // MySQL's zero date.
		return nil
	}
	t, err := f.times.Parse(text)
	switch {
	case err != nil:
		f.refuse(column, "%.60q %v", text, err)
	case t.Unix() < 0:
		f.refuse(column, "%q is before 1970", text)
	case t.After(f.now):
		f.refuse(column, "%q is in the future; if it is a local time, pass --timezone", text)
	}
	return new(t.UTC())
}

func (f *fields) data(column string) *model.JSON {
	text := f.value(column)
	if text == "" {
		return nil
	}
	data, err := model.ParseJSON(text)
	f.check(err)
	return &data
}

// anotherURL matches the start of a second URL after something other than a comma.
var anotherURL = regexp.MustCompile(`[^,\s][;|\s]+(/|https?://)`)

// list reads a JSON array, a PostgreSQL array, or items between commas.
func (f *fields) list(column string) []string {
	var (
		items []string
		err   error
	)
	switch text := f.value(column); {
	case strings.HasPrefix(text, "["):
		err = json.Unmarshal([]byte(text), &items)
	case strings.HasPrefix(text, "{"):
		err = (*pq.StringArray)(&items).Scan(text)
	case anotherURL.MatchString(text):
		f.refuse(column, "seems to hold several URLs; separate them with commas, or write a JSON array")
	default:
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	if err != nil {
		f.refuse(column, "must be a JSON array of strings, or URLs separated by commas")
	}
	return items
}

// A server spends what a hash asks for on every attempt to sign in, by anyone.
const (
	maxHashKiB    = 64 << 10
	maxHashPasses = 10
	maxHashLanes  = 16
	// A short key would match many passwords, and an empty one all of them.
	minHashKeyBytes = 16
	maxHashLength   = 512
)

// passwordHash never quotes the value, which may be a password.
func (f *fields) passwordHash(column string) *string {
	hash := f.value(column)
	if hash == "" {
		return nil
	}
	f.check(model.CheckStorable(column, hash))
	switch cost, _, key, err := argon2id.DecodeHash(hash); {
	case err != nil || len(hash) > maxHashLength || len(key) < minHashKeyBytes || cost.Iterations == 0 || cost.Parallelism == 0:
		f.refuse(column, "is not argon2id in PHC form ($argon2id$v=19$m=…); leave other hashes out, and set passwords with resetPassword")
	case cost.Memory > maxHashKiB || cost.Iterations > maxHashPasses || cost.Parallelism > maxHashLanes:
		f.refuse(column, "costs too much to check; the limits are m=%d, t=%d and p=%d", maxHashKiB, maxHashPasses, maxHashLanes)
	}
	return &hash
}
