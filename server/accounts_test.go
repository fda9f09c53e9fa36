package server_test

import (
	"crypto/sha256"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/accounts"
	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/servertest"
)

const changePassword = `mutation($current: String!, $new: String!) { changePassword(current: $current, new: $new) }`

func TestSignUpThenSignInOnAnotherNode(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	a, b := d.Node(t), d.Node(t)
	first := signUp(t, a, "Zoë")
	assert.Equal(t, first.ID, viewerID(t, first.At(b)))

	second, err := signIn(t, b.Anonymous, "ZOË", password)
	require.NoError(t, err)
	assert.NotEqual(t, first.Token, second.Token)
	assert.Equal(t, first.ID, viewerID(t, second.At(a)))
}

func TestSignUpNamesTheFieldAtFault(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	signUp(t, node, "ada")
	for name, test := range map[string]struct {
		handle, password string
		code             fault.Code
		field            string
	}{
		"a handle that is taken": {"ADA", password, fault.Conflict, "handle"},
		"a handle with a space":  {"a b", password, fault.BadUserInput, "handle"},
		"a short password":       {"ben", "1234567", fault.BadUserInput, "password"},
		"a long password":        {"ben", strings.Repeat("密", 257), fault.BadUserInput, "password"},
	} {
		t.Run(name, func(t *testing.T) {
			err := node.Anonymous.Do(t.Context(), signUpMutation, vars{"handle": test.handle, "password": test.password}, nil)
			assert.Equal(t, test.field, faultOf(t, test.code, err).Field)
		})
	}
}

func TestOneOfManySignUpsGetsAHandle(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	codes := race(4, func(int) fault.Code {
		return codeOf(t, node.Anonymous, signUpMutation, vars{"handle": "ada", "password": password})
	})
	assert.ElementsMatch(t, []fault.Code{"", fault.Conflict, fault.Conflict, fault.Conflict}, codes)
}

func TestFailedSignInsAllLookAlike(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	signUp(t, node, "ada")
	node.User(t, "passwordless")
	deleted := signUp(t, node, "deleted")
	deleted.Act(t, "deleteUser", deleted.ID)

	_, wrongPassword := signIn(t, node.Anonymous, "ada", "not the password")
	faultOf(t, fault.Unauthenticated, wrongPassword)
	for handle, password := range map[string]string{"nobody": password, "not a handle": password, "passwordless": "", "deleted": password} {
		_, err := signIn(t, node.Anonymous, handle, password)
		assert.Equal(t, wrongPassword, err, handle)
	}
}

func TestSessionsEndOnEveryNode(t *testing.T) {
	t.Parallel()
	const newPassword = "a newer password"
	for name, test := range map[string]struct {
		mutation          string
		byBackend         bool
		ownEnds, restEnd  bool
		passwordAfterward string
	}{
		"signOut":            {mutation: `signOut`, ownEnds: true, passwordAfterward: password},
		"signOut everywhere": {mutation: `signOut(everywhere: true)`, ownEnds: true, restEnd: true, passwordAfterward: password},
		"changePassword": {
			mutation: `changePassword(current: "` + password + `", new: "` + newPassword + `")`,
			restEnd:  true, passwordAfterward: newPassword,
		},
		"resetPassword": {
			mutation:  `resetPassword(userId: "USER", password: "` + newPassword + `")`,
			byBackend: true, ownEnds: true, restEnd: true, passwordAfterward: newPassword,
		},
		"deleteUser": {mutation: `deleteUser(id: "USER") { deletedId }`, ownEnds: true, restEnd: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := servertest.New(t)
			a, b := d.Node(t), d.Node(t)
			own, bystander := signUp(t, a, "ada"), a.User(t, "ben")
			other, err := signIn(t, a.Anonymous, "ada", password)
			require.NoError(t, err)
			for _, c := range []caller{own, other} {
				require.Equal(t, own.ID, viewerID(t, c.At(b)), "the other node now has the session cached")
			}

			actor := own
			if test.byBackend {
				actor = a.Backend
			}
			actor.Must(t, "mutation { "+strings.Replace(test.mutation, "USER", own.ID, 1)+" }", nil, nil)

			for c, ended := range map[caller]bool{own: test.ownEnds, other: test.restEnd, bystander: false} {
				if ended {
					assertRefused(t, c.At(b), c.At(a))
				} else {
					assert.Equal(t, c.ID, viewerID(t, c.At(b)))
				}
			}
			for _, attempt := range []string{password, newPassword} {
				_, err := signIn(t, b.Anonymous, "ada", attempt)
				assert.Equal(t, attempt == test.passwordAfterward, err == nil, "signing in with %q: %v", attempt, err)
			}
		})
	}
}

func TestARefusedPasswordChangeChangesNothing(t *testing.T) {
	t.Parallel()
	node := servertest.New(t).Node(t)
	ada := signUp(t, node, "ada")
	for field, args := range map[string]vars{
		"current": {"current": "not the password", "new": "a newer password"},
		"new":     {"current": password, "new": "short"},
	} {
		assert.Equal(t, field, faultOf(t, fault.BadUserInput, ada.Do(t.Context(), changePassword, args, nil)).Field)
	}
	_, err := signIn(t, node.Anonymous, "ada", password)
	assert.NoError(t, err)
}

func TestNoSignInWithTheOldPasswordOutlivesAReset(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	a, b := d.Node(t), d.Node(t)
	ada := signUp(t, a, "ada")
	sessions := race(6, func(i int) (c caller) {
		if i == 0 {
			assert.Empty(t, codeOf(t, a.Backend, `mutation($id: ID!) { resetPassword(userId: $id, password: "a newer password") }`, vars{"id": ada.ID}))
			return ada
		}
		c, _ = signIn(t, b.Anonymous, "ada", password) // It may come before or after the reset.
		return c
	})
	assertRefused(t, slices.DeleteFunc(sessions, func(c caller) bool { return c.Token == "" })...)
}

func TestSessionsExpireAndArePruned(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	node := d.Node(t)
	lasting := node.User(t, "ada")
	brief := d.Node(t, func(s *settings) { s.SessionTTL = 200 * time.Millisecond }).User(t, "ada").At(node)

	eventually(t, "the session expires", func() bool { return codeOf(t, brief, `{ viewer { id } }`, nil) == fault.Unauthenticated })
	require.NoError(t, accounts.PruneSessions(t.Context(), d.DB))
	assert.Equal(t, 1, d.DB.Ent.Session.Query().CountX(t.Context()))
	assert.Equal(t, lasting.ID, viewerID(t, lasting))
}

func TestOnlyHashesOfSecretsAreStored(t *testing.T) {
	t.Parallel()
	d := servertest.New(t)
	ada := signUp(t, d.Node(t), "ada")

	hash := sha256.Sum256([]byte(ada.Token))
	assert.Equal(t, hash[:], d.DB.Ent.Session.Query().OnlyX(t.Context()).TokenHash)
	assert.Regexp(t, `^\$argon2id\$`, d.DB.Ent.User.Query().OnlyX(t.Context()).PasswordHash)
	rows, err := postgres.Column[string](t.Context(), d.DB, `SELECT u::text || s::text FROM users u, sessions s`)
	require.NoError(t, err)
	assert.NotContains(t, rows[0], ada.Token)
	assert.NotContains(t, rows[0], password)
}
