package zkchaos

import (
	"os"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/zkchaos/zkchaos/internal/testenv"
)

// Checking the types from source is far quicker than a build. macOS on arm64 has both the files for other systems and for other processors.
func TestTheSourceIsSoundForMacOS(t *testing.T) {
	testenv.Slow(t)
	config := &packages.Config{Mode: packages.LoadAllSyntax &^ packages.NeedTypesInfo, Env: append(os.Environ(), "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=0")}
	loaded, err := packages.Load(config, "./...")
	if err != nil || len(loaded) == 0 {
		t.Fatalf("loaded %d packages: %v", len(loaded), err)
	}
	for p := range packages.Postorder(loaded) {
		for _, mistake := range p.Errors {
			t.Error(mistake)
		}
	}
}
