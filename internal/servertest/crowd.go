package servertest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/model"
)

// AddFollowers gives a user many new followers, in bulk as an import would.
// Their handles are "fan1" and so on, in the order in which they followed.
func (d *Deployment) AddFollowers(t testing.TB, user string, count int) {
	t.Helper()
	const statement = `
		WITH fans AS (
			INSERT INTO users (handle, handle_key, name, created_at, following_count)
			SELECT 'fan' || n, 'fan' || n, '', 0, 1 FROM generate_series(1, $2::int) n RETURNING id
		), followed AS (
			INSERT INTO follows (follower_id, followee_id) SELECT id, $1 FROM fans
		), counted AS (
			UPDATE users SET follower_count = follower_count + $2 WHERE id = $1
		)
		UPDATE clock SET generation = generation + 1`
	_, err := d.DB.ExecContext(t.Context(), statement, model.ParseUserID(user), count)
	require.NoError(t, err)
}
