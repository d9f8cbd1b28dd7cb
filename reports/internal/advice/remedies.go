package advice

import (
	"github.com/zkchaos/zkchaos/history/cause"
	"github.com/zkchaos/zkchaos/history/identity"
)

// A cause's own remedy lists all that a correct client does. Where a pattern shows which part is
// missing, the remedy names only that, and so does not advise what the client already does.
var (
	ofStaleViews = map[string]cause.Advice{
		identity.NeverWatched:        {Remedy: "Set a watch with the read, and read again when it fires.", Idiom: cause.KeepWatching},
		identity.WatchedTooLate:      {Remedy: "Read and set the watch in one call, so that no change can fall between the two."},
		identity.WatchedAfterBreak:   {Remedy: "The client does watch again after a reconnect. Have it also use the value that this call returns, since the znode may have changed meanwhile."},
		identity.ReadRefused:         {Remedy: "A login holds for one connection only. Log in again on each new one, before the first read: a read that is refused sets no watch."},
		identity.NotifiedInVain:      {Remedy: "A watch fires only once. Set it again with the read that follows each notification.", Idiom: cause.KeepWatching},
		identity.NotifiedThenBreak:   {Remedy: "If the read after a notification fails, repeat it, with its watch, once the client is connected again.", Idiom: cause.KeepWatching},
		identity.ReadRepeatedLate:    {Remedy: "If a read fails, repeat it as soon as the client is connected again, and not only after a sleep.", Idiom: cause.KeepWatching},
		identity.NotifiedBehindRead:  {Remedy: "The client does watch again, but late. Do not sleep between the repeats of a read on the thread that handles all notifications."},
		identity.ChildrenNotListed:   {Remedy: "List the children after each reconnect, and repeat that until a server answers."},
		identity.NoWatchInNewSession: {Remedy: "Watches end with their session. Read and watch again in each new session.", Idiom: cause.KeepWatching},
		identity.NoSetWatches:        {Remedy: "Read and watch again after each reconnect, also when the session has survived.", Idiom: cause.KeepWatching},
		identity.NoChildWatchAgain:   {Remedy: "List and watch the children again after each reconnect, also when the session has survived."},
		identity.SetWatchesTooLate:   {Remedy: "The client does set its watches again, but too late to hear of this change. Have it also read again after each reconnect."},
		identity.PersistentWatchGap:  {Remedy: "A persistent watch does not report what changed while its client was away. Read again after each reconnect."},
	}
	ofOrphans = map[string]cause.Advice{
		identity.CreateUnanswered: {Remedy: "Put a unique id in the znode's name. After a connection loss, look for that id until a server answers, and only then create another or give up.", Idiom: cause.CleanUp},
		identity.RepeatUnanswered: {Remedy: "Look for the znode after each lost create, and not only after the first. If the acquire fails instead, delete the znode or end the session.", Idiom: cause.CleanUp},
		identity.DeleteLate:       {Remedy: "The client does repeat its delete, but it sleeps on after it is connected again. Keep the sleeps between retries short, or end them at a reconnect."},
		identity.ReleasedNotGone:  {Remedy: "When the client gives up its claim, delete its znode, and repeat that until a server answers.", Idiom: cause.CleanUp},
		identity.GaveUp:           {Remedy: "When an acquire gives up, delete the znode that it created.", Idiom: cause.CleanUp},
		identity.GaveUpOnBreak:    {Remedy: "When an acquire gives up, repeat the delete of its znode until a server answers.", Idiom: cause.CleanUp},
	}
	ofUnlistedProviders = map[string]cause.Advice{
		identity.MetNodeExists:     {Remedy: "The client does try to register. When that meets NodeExists, check the znode's ephemeralOwner. If it is another session, wait for the znode to go, and create it then."},
		identity.MetNoNode:         {Remedy: "The client does try to register, but the parent is missing. At each start, create every znode that the program needs, since an earlier start may have stopped halfway."},
		identity.NoCreateInSession: {Remedy: "Create the znode again in each new session.", Idiom: cause.RegisterAgain},
	}
	ofStoppedWork = map[string]cause.Advice{
		identity.MetNodeExists: {Remedy: "A create whose reply was lost may have succeeded. When the next try meets NodeExists, check whether the znode is your own, and go on if it is."},
	}
	ofFalseClaims = map[string]cause.Advice{
		identity.EarlierLease:   {Remedy: "Accept a lease only if its znode belongs to the client's current session.", Idiom: cause.CheckOwner},
		identity.EarlierSession: {Remedy: "Accept a grant only if the client's znode belongs to its current session.", Idiom: cause.CheckOwner},
	}
	ofLostUpdates = map[string]cause.Advice{
		identity.WithUselessToken: {Remedy: "The client does show a token. Use the czxid of the lock's znode for it, which rises from each holder to the next, and show it with reads as well as writes."},
	}
)

var remedies = map[string]map[string]cause.Advice{
	cause.StaleView.Key:            ofStaleViews,
	cause.FoundByRefresh.Key:       ofStaleViews,
	cause.LeaderOverlooked.Key:     ofStaleViews,
	cause.WatchNotRegained.Key:     ofStaleViews,
	cause.WorkStopped.Key:          ofStoppedWork,
	cause.OrphanNode.Key:           ofOrphans,
	cause.TurnNotTaken.Key:         ofOrphans,
	cause.LiveProviderUnlisted.Key: ofUnlistedProviders,
	cause.EphemeralNotRegained.Key: ofUnlistedProviders,
	cause.NeverListedAgain.Key:     ofUnlistedProviders,
	cause.ClaimKept.Key:            ofFalseClaims,
	cause.ClaimOutOfTurn.Key:       ofFalseClaims,
	cause.LostUpdate.Key:           ofLostUpdates,
}

// narrowed returns a cause with the remedy for one of its patterns, if that has its own.
func narrowed(c cause.Cause, pattern string) cause.Cause {
	if own, has := remedies[c.Key][pattern]; has {
		c.Remedy, c.Idiom = own.Remedy, own.Idiom
	}
	// A program that only makes its znode again would go on working beside its successor.
	if c.Key == cause.EphemeralNotRegained.Key {
		c.Remedy += " If the znode stands for a lock or for leadership, stop that work as soon as the connection is lost, and then contend again."
	}
	return c
}
