package checker_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/zkchaos/zkchaos/checker"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

// A fuzzer's bytes mostly break the JSON. This keeps it sound and confuses its meaning.
func TestNoConfusionOfValuesTripsACheck(t *testing.T) {
	testenv.Slow(t)
	files := [][]byte{soundHistory()}
	for _, crime := range crimes {
		files = append(files, crime.build().Bytes())
	}
	field := regexp.MustCompile(`"(\w+)":("[^"]*"|-?\d+)`)
	for _, file := range files {
		places := field.FindAllSubmatchIndex(file, -1)
		places = slices.DeleteFunc(places, func(at []int) bool { return slices.Contains([]string{"n", "t"}, string(file[at[2]:at[3]])) })
		for seed := range uint64(10) {
			random := rand.New(rand.NewPCG(seed, uint64(len(file))))
			confused := file
			// From the back, so that earlier places stay where they are.
			for i := len(places) - 1 - random.IntN(60); i >= 0; i -= 1 + random.IntN(200) {
				at, value := places[i], []byte(`0`)
				if file[at[4]] == '"' {
					value = []byte(`"/"`)
				}
				for range 30 {
					if other := places[random.IntN(len(places))]; bytes.Equal(file[other[2]:other[3]], file[at[2]:at[3]]) {
						value = file[other[4]:other[5]]
					}
				}
				confused = slices.Concat(confused[:at[4]], value, confused[at[5]:])
			}
			_, err := checker.Judge(t.Context(), bytes.NewReader(confused))
			if _, damaged := errors.AsType[*history.DamageError](err); err != nil && !damaged {
				t.Fatalf("seed %d: %v\n%s", seed, err, confused)
			}
		}
	}
}
