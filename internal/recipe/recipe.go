// Package recipe lists the recipes. Each has one package beneath this one.
package recipe

import (
	"github.com/zkchaos/zkchaos/internal/contract"
	"github.com/zkchaos/zkchaos/internal/recipe/barrier"
	"github.com/zkchaos/zkchaos/internal/recipe/config"
	"github.com/zkchaos/zkchaos/internal/recipe/election"
	"github.com/zkchaos/zkchaos/internal/recipe/lock"
	"github.com/zkchaos/zkchaos/internal/recipe/registry"
	"github.com/zkchaos/zkchaos/internal/recipe/rwlock"
	"github.com/zkchaos/zkchaos/internal/recipe/semaphore"
)

// All returns every recipe. The first is that of a scenario that names none.
func All() []contract.Contract {
	return append(Defaults(),
		rwlock.Contract(),
		semaphore.Contract(),
		barrier.Contract(),
	)
}

// Defaults returns the recipes of a run that names none.
func Defaults() []contract.Contract {
	return []contract.Contract{
		lock.Contract(),
		election.Contract(),
		registry.Contract(),
		config.Contract(),
	}
}

// Named returns the recipe of that name, or else a contract that promises nothing.
func Named(name string) (contract.Contract, bool) {
	for _, c := range All() {
		if c.Name == name {
			return c, true
		}
	}
	return contract.Contract{}, false
}

// Names returns the name of every recipe.
func Names() (names []string) {
	for _, c := range All() {
		names = append(names, c.Name)
	}
	return names
}
