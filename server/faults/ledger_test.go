package faults

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tributary-feed/tributary/internal/model"
)

// A moment orders the events of a chaos run. No two are equal.
type moment int64

// interval is when a write or a read was in progress.
type interval struct{ from, to moment }

// fact is something that writes turn on and off. Each has a single writer, and starts off.
type fact struct {
	verb verb
	user model.UserID
	// object is the number of a user or a blog.
	object int64
}

type verb string

const (
	follows verb = "follows"
	mutes   verb = "mutes"
	likes   verb = "likes"
	deleted verb = "deleted"
)

// sighting is what one page or event showed, and claimed to be all there was.
type sighting struct {
	interval
	source string
	reader model.UserID
	// blogs is newest first. The feed has no others from oldest to newest, inclusive.
	blogs          []model.BlogID
	oldest, newest model.BlogID
	// liked is viewerHasLiked for each blog, if it was asked for.
	liked []bool
	// moreOlder and moreNewer promise a blog beyond that end.
	moreOlder, moreNewer bool
}

// entry is an acknowledged blog.
type entry struct {
	author  model.UserID
	content string
}

// ledger is what clients were told during a chaos run. A write lasts from its
// first attempt until it is acknowledged, and a read that overlaps it may or may
// not see it. Sightings are judged at the end, when every blog's id is known.
type ledger struct {
	clock atomic.Int64

	mu    sync.Mutex
	blogs map[model.BlogID]entry
	// byAuthor is each author's blogs. It is in order, as an author has a single writer.
	byAuthor map[model.UserID]model.Set[model.BlogID]
	// newest is the highest id acknowledged. Ids are in commit order, so every lower one is in too.
	newest    model.BlogID
	flips     map[fact][]interval
	sightings []sighting
	counts    map[string]int
}

func newLedger() *ledger {
	return &ledger{
		blogs: map[model.BlogID]entry{}, byAuthor: map[model.UserID]model.Set[model.BlogID]{},
		flips: map[fact][]interval{}, counts: map[string]int{},
	}
}

func (l *ledger) now() moment { return moment(l.clock.Add(1)) }

func (l *ledger) count(what string, n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[what] += n
}

func (l *ledger) newestBlog() model.BlogID {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.newest
}

func (l *ledger) published(id model.BlogID, blog entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.blogs[id], l.newest = blog, max(l.newest, id)
	l.byAuthor[blog.author] = append(l.byAuthor[blog.author], id)
}

// flip reverses a fact by a write, which returns once it has been acknowledged.
func (l *ledger) flip(f fact, write func(on bool)) {
	l.mu.Lock()
	on := len(l.flips[f])%2 == 0
	l.mu.Unlock()
	from := l.now()
	write(on)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flips[f] = append(l.flips[f], interval{from, l.now()})
}

func (l *ledger) saw(s sighting) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sightings = append(l.sightings, s)
	l.counts[s.source]++
}

// The rest is for after the run, and takes no lock.

// answer says which outcomes are right.
type answer struct{ yes, no bool }

func (a answer) allows(outcome bool) bool { return (outcome && a.yes) || (!outcome && a.no) }

func (l *ledger) holds(f fact, during interval) answer {
	flips := l.flips[f]
	done, _ := slices.BinarySearchFunc(flips, during.from, func(flip interval, at moment) int { return cmp.Compare(flip.to, at) })
	if done < len(flips) && flips[done].from < during.to {
		return answer{yes: true, no: true}
	}
	return answer{yes: done%2 == 1, no: done%2 == 0}
}

// reads and inFeed are the definition of a feed.
func (l *ledger) reads(s sighting, author model.UserID) answer {
	followed := l.holds(fact{follows, s.reader, int64(author)}, s.interval)
	muted := l.holds(fact{mutes, s.reader, int64(author)}, s.interval)
	return answer{yes: followed.yes && muted.no, no: followed.no || muted.yes}
}

func (l *ledger) inFeed(s sighting, id model.BlogID) answer {
	author := l.blogs[id].author
	read, gone := l.reads(s, author), l.holds(fact{deleted, author, int64(id)}, s.interval)
	return answer{yes: read.yes && gone.no, no: read.no || gone.yes}
}

// judge returns the first way in which a sighting is wrong.
func (l *ledger) judge(s sighting) error {
	for i, id := range s.blogs {
		switch {
		case id < s.oldest || id > s.newest || (i > 0 && id >= s.blogs[i-1]):
			return fmt.Errorf("blog %d is repeated or out of order", id)
		case !l.inFeed(s, id).yes:
			return fmt.Errorf("blog %d does not belong", id)
		case s.liked != nil && !l.holds(fact{likes, s.reader, int64(id)}, s.interval).allows(s.liked[i]):
			return fmt.Errorf("blog %d has the wrong viewerHasLiked", id)
		}
	}
	for id := range l.candidates(s, s.oldest, s.newest) {
		if !slices.Contains(s.blogs, id) && !l.inFeed(s, id).no {
			return fmt.Errorf("blog %d is lost", id)
		}
	}
	if (s.moreOlder && !l.anyInFeed(s, 1, s.oldest-1)) || (s.moreNewer && !l.anyInFeed(s, s.newest+1, l.newest)) {
		return fmt.Errorf("there is no blog beyond %d to %d", s.oldest, s.newest)
	}
	return nil
}

func (l *ledger) anyInFeed(s sighting, oldest, newest model.BlogID) bool {
	for id := range l.candidates(s, oldest, newest) {
		if l.inFeed(s, id).yes {
			return true
		}
	}
	return false
}

// candidates yields the blogs in a range by authors who may be in the feed. A
// page of a sparse feed can span the whole run, which is too long to go through.
func (l *ledger) candidates(s sighting, oldest, newest model.BlogID) iter.Seq[model.BlogID] {
	return func(yield func(model.BlogID) bool) {
		for author, ids := range l.byAuthor {
			if !l.reads(s, author).yes {
				continue
			}
			for i, _ := slices.BinarySearch(ids, oldest); i < len(ids) && ids[i] <= newest; i++ {
				if !yield(ids[i]) {
					return
				}
			}
		}
	}
}

// finally reports whether a fact holds now that all writes have ended.
func (l *ledger) finally(f fact) bool { return l.holds(f, interval{math.MaxInt64, math.MaxInt64}).yes }

// rows spells what the database must hold, as storedRows does.
func (l *ledger) rows() (rows []string) {
	for id, blog := range l.blogs {
		if !l.finally(fact{deleted, blog.author, int64(id)}) {
			rows = append(rows, fmt.Sprintf("%d wrote %d %s", blog.author, id, blog.content))
		}
	}
	for f := range l.flips {
		wentWithItsBlog := f.verb == likes && l.finally(fact{deleted, l.blogs[model.BlogID(f.object)].author, f.object})
		if f.verb != deleted && l.finally(f) && !wentWithItsBlog {
			rows = append(rows, fmt.Sprintf("%d %s %d", f.user, f.verb, f.object))
		}
	}
	return rows
}

const storedRows = `
	SELECT concat_ws(' ', author_id, 'wrote', id, content) FROM blogs
	UNION ALL SELECT concat_ws(' ', follower_id, 'follows', followee_id) FROM follows
	UNION ALL SELECT concat_ws(' ', user_id, 'mutes', muted_id) FROM mutes
	UNION ALL SELECT concat_ws(' ', user_id, 'likes', blog_id) FROM likes`
