package changes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/storetest"
)

// These tests have servers of their own, since a transaction in any database holds pruning back.

func TestPruningPastASleepingNodeResetsIt(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Postgres(t, "autovacuum=off").URL())
	awake, asleep := db.node(), db.node()
	pruner := changes.NewPruner(db.DB, awake.Tail)

	db.change(1)
	require.NoError(t, pruner.Pass(t.Context()))
	db.change(2)
	require.NoError(t, pruner.Pass(t.Context()))

	assert.Equal(t, 2, db.number(`SELECT sum(user_id) FROM changes`), "only the change since the previous pass is left")
	assert.Equal(t, []model.UserID{1, 2}, awake.news())
	assert.Equal(t, []model.UserID{reset}, asleep.news())
}

func TestPruningSparesAWriteThatCommittedLate(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Postgres(t).URL())
	pruning, other := db.node(), db.node()
	pruner := changes.NewPruner(db.DB, pruning.Tail)

	commit := db.begin(1)
	db.change(2)
	require.NoError(t, pruner.Pass(t.Context()))
	require.Equal(t, []model.UserID{2}, other.news())
	commit()
	require.NoError(t, pruner.Pass(t.Context()))

	assert.Equal(t, []model.UserID{1}, other.news())
}
