package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tributary-feed/tributary/graph/generated"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/servertest"
)

// The walk covers fields that are added later, which must then be closed or listed here.
func TestByDefaultNoFieldWorksWithoutACredential(t *testing.T) {
	t.Parallel()
	exceptions := map[string]fault.Code{"viewer": "", "signUp": fault.Forbidden}
	node := servertest.New(t).Node(t, func(s *settings) { s.SignUp = false })
	ada := node.User(t, "ada")
	schema := generated.NewExecutableSchema(generated.Config{}).Schema()

	for kind, root := range map[string]*ast.Definition{"query": schema.Query, "mutation": schema.Mutation, "subscription": schema.Subscription} {
		for _, field := range root.Fields {
			if strings.HasPrefix(field.Name, "__") {
				continue
			}
			t.Run(field.Name, func(t *testing.T) {
				want, excepted := exceptions[field.Name]
				if !excepted {
					want = fault.Unauthenticated
				}
				operation := kind + " { " + call(schema, field, ada.ID) + " }"
				for _, transport := range servertest.Streaming {
					var data map[string]any
					err := node.Anonymous.Open(t, transport, operation, nil).Receive(&data)
					assert.Equal(t, want, fault.CodeOf(err), "%s: %v", transport, err)
					assert.Nil(t, data[field.Name])
				}
			})
		}
	}
}

// call selects a field, with text for each scalar that it requires.
func call(schema *ast.Schema, field *ast.FieldDefinition, text string) string {
	var args []string
	for _, arg := range field.Arguments {
		if arg.Type.NonNull {
			args = append(args, arg.Name+": "+literal(schema, arg.Type, text))
		}
	}
	selection := field.Name
	if args != nil {
		selection += "(" + strings.Join(args, ", ") + ")"
	}
	if !schema.Types[field.Type.Name()].IsLeafType() {
		selection += " { __typename }"
	}
	return selection
}

func literal(schema *ast.Schema, of *ast.Type, text string) string {
	definition := schema.Types[of.Name()]
	if definition.Kind != ast.InputObject {
		return fmt.Sprintf("%q", text)
	}
	var fields []string
	for _, field := range definition.Fields {
		if field.Type.NonNull {
			fields = append(fields, field.Name+": "+literal(schema, field.Type, text))
		}
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func TestPublicReadOpensOnlyPublicData(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t, func(s *settings) { s.PublicRead = true })
	node.User(t, "ada").Publish(t, "Hello")

	assert.JSONEq(t, `{"viewer": null, "user": {"externalId": null, "viewerCanRead": true, "blogs": {"nodes": [{"content": "Hello"}]}}}`,
		answer(t, node.Anonymous, `{ viewer { id } user(handle: "ada") { externalId viewerCanRead blogs { nodes { content } } } }`, nil))
	for _, operation := range []string{`{ feed { minTime } }`, `mutation { publishBlog(input: {content: "Hello"}) { __typename } }`} {
		assert.Equal(t, fault.Unauthenticated, codeOf(t, node.Anonymous, operation, nil), operation)
	}
}

func TestABadCredentialIsNeverASignedOutRequest(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t, func(s *settings) { s.PublicRead = true })
	ada := node.User(t, "ada")
	for authorization, want := range map[string]int{
		"bearer " + ada.Token:                   http.StatusOK,
		ada.Token:                               http.StatusUnauthorized,
		"Basic " + ada.Token:                    http.StatusUnauthorized,
		"Bearer":                                http.StatusUnauthorized,
		"Bearer undefined":                      http.StatusUnauthorized,
		"Bearer a.b.c":                          http.StatusUnauthorized,
		"Bearer " + ada.Token + "A":             http.StatusUnauthorized,
		"Bearer " + servertest.ServiceKey + "!": http.StatusUnauthorized,
	} {
		got := send(t, http.MethodPost, node.Anonymous.URL, `{"query": "{ viewer { id } }"}`, "Authorization", authorization)
		assert.Equal(t, want, got.Status, authorization)
	}
}

func TestNoSecretReachesALogOrAnError(t *testing.T) {
	t.Parallel()
	var log logBook
	d := servertest.New(t)
	node := d.Node(t, log.attach, withJWTSecret)
	ada := signUp(t, node, "ada")
	accepted, refused := signed(t, claimsOf("ben", nil)), signed(t, claimsOf("ben", vars{"exp": nil}))

	var errs strings.Builder
	for _, token := range []string{"", ada.Token, ada.Token + "A", servertest.ServiceKey, servertest.ServiceKey + "!", accepted, refused} {
		for _, transport := range []servertest.Transport{servertest.HTTP, servertest.Socket} {
			args := vars{"handle": "ada", "password": password + "!"}
			fmt.Fprintln(&errs, holder(node, token).Open(t, transport, signInMutation, args).Receive(nil))
		}
	}
	body, err := json.Marshal(vars{"query": signInMutation, "variables": vars{"handle": "ada", "password": password}})
	require.NoError(t, err)
	errs.WriteString(send(t, http.MethodPost, node.Anonymous.URL, string(body[:len(body)-1])).Body)

	// PostgreSQL's refusal holds the whole row, with its password hash.
	refuseUsers(t, d)
	err = node.Anonymous.Do(t.Context(), signUpMutation, vars{"handle": "chen", "password": password}, nil)
	errs.WriteString(faultOf(t, fault.Internal, err).Message)

	require.Contains(t, log.String(), "a request failed")
	for _, secret := range []string{password, ada.Token, servertest.ServiceKey, jwtSecret, accepted, refused, "$argon2id$"} {
		assert.NotContains(t, log.String(), secret)
		assert.NotContains(t, errs.String(), secret)
	}
}
