package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tributary-feed/tributary/internal/client"
)

const (
	repeats = 15
	backend = "backend"
	people  = `{ totalCount nodes { id handle name followsViewer viewerIsFollowing } }`
)

// operation is one or more documents that are timed together. A pair of
// mutations undo each other, so that every repeat does real work.
type operation struct {
	name      string
	viewers   []string
	documents []string
}

var (
	readers   = []string{loner, dormant, typical, wide, full}
	wideOnes  = []string{typical, wide, full}
	caseNames = map[string]string{
		loner: "no follows", dormant: "dormant follows", typical: "100 follows", wide: "5,000 follows", full: "20,000 follows",
		star: "the star", backend: "service key",
	}
)

func one(name, viewer string, documents ...string) operation {
	return operation{name, []string{viewer}, documents}
}

func ofStar(selection string) string { return `{ user(handle: "star") { ` + selection + ` } }` }

func nested(selection string) string { return `{ feed(first: 20) { nodes { id ` + selection + ` } } }` }

func onStar(mutation string) string {
	return `mutation { ` + mutation + `(id: "STAR") { user { id } } }`
}

// operations covers every other query and mutation. Words in capitals are filled in when they run.
var operations = []operation{
	{"`feed`", readers, []string{firstPage}},
	{"`feed`, deep", wideOnes, []string{`{ feed(minTime: MIDDLE) { ` + pageFields + ` } }`}},
	{"`feed(last:)`", []string{typical, full}, []string{`{ feed(last: 20) { ` + pageFields + ` } }`}},
	{"`feed(offset: 10000)`", []string{typical, full}, []string{`{ feed(offset: 10000) { ` + pageFields + ` } }`}},
	{"`feed.totalCount`", []string{typical, full}, []string{`{ feed(first: 0) { totalCount } }`}},
	one("`feed` with `likers`", typical, nested(`likers(first: 5) `+people)),
	{"`feed` with `commonFollows`", []string{typical, full}, []string{nested(`author { commonFollows(first: 5) ` + people + ` }`)}},
	{"`feed` with `knownFollowers`", []string{typical, full}, []string{nested(`author { knownFollowers(first: 5) ` + people + ` }`)}},
	{"`rankedFeed`", wideOnes, []string{`{ rankedFeed { ` + pageFields + ` } }`}},
	{"`newBlogCount`", []string{typical, full}, []string{`{ newBlogCount }`}},
	{"`suggestedUsers`", []string{loner, typical, wide, full}, []string{`{ suggestedUsers { id handle } }`}},
	{"`knownFollowers` of the star", wideOnes, []string{ofStar(`knownFollowers ` + people)}},
	one("`commonFollows` with 20,000 follows", wide, `{ user(handle: "full") { commonFollows `+people+` } }`),
	one("`followers` of the star", wide, ofStar(`followers `+people)),
	one("`following`", full, `{ viewer { following `+people+` } }`),
	one("`likers`, a million", wide, `{ blog(id: "HIT") { likers `+people+` } }`),
	one("`blogs` of the star", wide, ofStar(`blogs { totalCount `+pageFields+` }`)),
	one("`blogPage`, the last of 2,500", wide, ofStar(`blogPage(page: 2500) { nodes { id } }`)),
	one("`nodes`, `viewer`, `feedReadCursor`", wide, `{ nodes(ids: ["STAR", "HIT"]) { id } viewer { id } feedReadCursor }`),
	one("`followRequests`, `mutedUsers`, `blockedUsers`", star, `{ followRequests `+people+` mutedUsers `+people+` blockedUsers `+people+` }`),

	{"`unfollowUser`, `followUser` the star, `feed`", wideOnes, []string{onStar("unfollowUser"), onStar("followUser"), firstPage}},
	one("`muteUser`, `unmuteUser` the star", wide, onStar("muteUser"), onStar("unmuteUser")),
	one("`blockUser`, `unblockUser` the star", loner, onStar("blockUser"), onStar("unblockUser")),
	one("`acceptFollower`, `removeFollower`", star, `mutation { acceptFollower(id: "FAN") { user { id } } }`, `mutation { removeFollower(id: "LONER") { user { id } } }`),
	one("`likeBlog`, `unlikeBlog`, a million likes", wide, `mutation { likeBlog(id: "HIT") { blog { id } } }`, `mutation { unlikeBlog(id: "HIT") { blog { id } } }`),
	one("`publishBlog`", star, `mutation { publishBlog(input: {content: "SERIAL"}, idempotencyKey: "SERIAL") { blog { id } } }`),
	one("`editBlog`", star, `mutation { editBlog(id: "HIT", input: {title: "SERIAL"}) { blog { id } } }`),
	one("`updateProfile`", star, `mutation { updateProfile(input: {bio: "SERIAL"}) { user { id } } }`),
	one("`markFeedRead`", wide, `mutation { markFeedRead(cursor: "CURSOR") }`),
	one("`upsertBlog`, `deleteBlog`", backend,
		`mutation { upsertBlog(externalId: "x", authorId: "STAR", input: {content: "x"}) { blog { id } } }`, `mutation { deleteBlog(id: "external:x") { deletedId } }`),
	one("`upsertUser`, `createSession`, `deleteUser`", backend, `mutation { upsertUser(externalId: "x", input: {}) { user { id } } }`,
		`mutation { createSession(userId: "external:x") { token } }`, `mutation { deleteUser(id: "external:x") { deletedId } }`),
	one("`resetPassword`, `signIn`", backend,
		`mutation { resetPassword(userId: "external:fan1", password: "a password") }`, `mutation { signIn(handle: "fan1", password: "a password") { token } }`),
}

type doer interface {
	Do(ctx context.Context, query string, vars client.Vars, result any) error
}

// timeOperations times each operation with no other load: its first run, and
// then its median and its SQL statements.
func (r *rig) timeOperations(ctx context.Context, ours *node) error {
	fill, err := r.placeholders(ctx, ours)
	if err != nil {
		return err
	}
	ours.tokens[backend] = r.serviceKey
	serial := 0
	repeat := func(via doer, op operation, n int) (string, error) {
		times := make([]time.Duration, n)
		for i := range times {
			serial++
			start := time.Now()
			for _, document := range op.documents {
				document = strings.ReplaceAll(fill.Replace(document), "SERIAL", strconv.Itoa(serial))
				if err := via.Do(ctx, document, nil, nil); err != nil {
					return "", fmt.Errorf("%s: %w", op.name, err)
				}
			}
			times[i] = time.Since(start)
		}
		return millis(median(times)), nil
	}
	for _, op := range operations {
		for _, viewer := range op.viewers {
			socket, err := dial(ctx, ours.as(viewer))
			if err != nil {
				return err
			}
			first, firstErr := repeat(ours.as(viewer), op, 1)
			before, beforeErr := ours.metric(ctx, "tributary_sql_statements_total")
			overHTTP, httpErr := repeat(ours.as(viewer), op, repeats)
			after, afterErr := ours.metric(ctx, "tributary_sql_statements_total")
			overSocket, socketErr := repeat(socket, op, repeats)
			if err := cmp.Or(firstErr, beforeErr, httpErr, afterErr, socketErr, socket.CloseNow()); err != nil {
				return err
			}
			statements := fmt.Sprintf("%.0f", (after-before)/repeats)
			r.report.operations = append(r.report.operations, printRow(op.name, caseNames[viewer], first, overHTTP, overSocket, statements))
		}
	}
	return nil
}

func (r *rig) placeholders(ctx context.Context, ours *node) (*strings.Replacer, error) {
	var top struct {
		Feed struct{ PageInfo struct{ StartCursor string } }
	}
	topErr := ours.as(minor).Do(ctx, `{ feed { pageInfo { startCursor } } }`, nil, &top)
	starID, starErr := ours.idOf(ctx, "user", star)
	fanID, fanErr := ours.idOf(ctx, "user", "fan0")
	lonerID, lonerErr := ours.idOf(ctx, "user", loner)
	hitID, hitErr := ours.idOf(ctx, "blog", "star0")
	middle := strconv.FormatInt(timeOfBlog(r.Users*blogsPerUser/2).UnixMilli(), 10)
	return strings.NewReplacer("STAR", starID, "FAN", fanID, "LONER", lonerID, "HIT", hitID, "MIDDLE", middle, "CURSOR", top.Feed.PageInfo.StartCursor),
		cmp.Or(topErr, starErr, fanErr, lonerErr, hitErr)
}
