package main

import (
	"fmt"

	"github.com/tributary-feed/tributary/internal/client"
)

const (
	blogFields = `id title content publishedAt likeCount viewerHasLiked author { id handle name avatarUrl }`
	pageFields = `edges { cursor node { ` + blogFields + ` } } pageInfo { hasNextPage endCursor }`

	firstPage = `{ feed(first: 20) { ` + pageFields + ` } }`
	deepPage  = `query($t: Millis) { feed(first: 20, minTime: $t) { ` + pageFields + ` } }`
	profile   = `query($h: String) { user(handle: $h) { id name followerCount blogs(first: 10) { ` + pageFields + ` }
		commonFollows(first: 5) { totalCount nodes { id } } } }`
	publish   = `mutation($c: String) { publishBlog(input: {content: $c}) { blog { id } } }`
	fragments = `query Home($n: Int, $full: Boolean!) {
			home: feed(first: $n) { __typename edges { __typename cursor node { __typename id ...Card } } pageInfo { __typename hasNextPage endCursor } }
		}
		fragment Card on Blog { title body: content @include(if: $full) publishedAt ...Likes author { __typename id ...Byline } }
		fragment Likes on Blog { id likeCount viewerHasLiked }
		fragment Byline on User { handle name ... on User { avatarUrl } }`

	requestsPerReader = 8
)

// workload draws one operation.
type workload func() (query string, vars client.Vars)

func (r *rig) firstPage() (string, client.Vars) { return firstPage, nil }

func (r *rig) fragments() (string, client.Vars) { return fragments, client.Vars{"n": 20, "full": true} }

func (r *rig) profile() (string, client.Vars) {
	return profile, client.Vars{"h": fmt.Sprint("user", 1+r.random.IntN(r.Users))}
}

func (r *rig) deepPage() (string, client.Vars) {
	blog := float64(r.Users*blogsPerUser) * (0.1 + 0.7*r.random.Float64())
	return deepPage, client.Vars{"t": timeOfBlog(int(blog)).UnixMilli()}
}

// mix is DeathStarBench's blend: 60% feeds, 30% profiles and 10% publishes.
func (r *rig) mix() (string, client.Vars) {
	switch n := r.random.IntN(10); {
	case n < 6:
		return r.firstPage()
	case n < 9:
		return r.profile()
	}
	return publish, client.Vars{"c": sentence(r.random)}
}

// draw returns a few requests for each reader.
func (r *rig) draw(next workload) (requests []request) {
	for range requestsPerReader {
		for _, reader := range r.readerIDs() {
			query, vars := next()
			requests = append(requests, request{reader, query, vars})
		}
	}
	return requests
}
