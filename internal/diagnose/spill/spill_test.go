package spill

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func useTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func TestBufferReadsAcrossFileAndMemory(t *testing.T) {
	dir := t.TempDir()
	useTempDir(t, dir)
	want := make([]byte, 2*bufferSize+1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	var b Buffer
	for part := range slices.Chunk(want, 70_001) {
		if _, err := b.Write(part); err != nil {
			t.Fatal(err)
		}
	}
	if cap(b.recent) > 2*bufferSize {
		t.Errorf("%d bytes are in memory", cap(b.recent))
	}
	got, err := io.ReadAll(io.NewSectionReader(&b, 0, b.Len()))
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("read %d other bytes, error %v", len(got), err)
	}
	if err := b.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestOnlyALargeBufferNeedsADirectory(t *testing.T) {
	useTempDir(t, filepath.Join(t.TempDir(), "missing"))
	var b Buffer
	if _, err := b.Write(make([]byte, bufferSize)); err != nil {
		t.Fatal(err)
	}
	if _, err := b.Write([]byte("more")); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("error = %v, want one that says what to do", err)
	}
}

func TestSorterMergesRuns(t *testing.T) {
	const perRun = 100
	for _, count := range []int{0, 1, perRun, 20*perRun + 1} {
		s := NewSorter(func(a, b *int) int { return cmp.Compare(*a, *b) })
		random := rand.New(rand.NewPCG(1, 2))
		var want, got []int
		for range count {
			n := random.IntN(500)
			want = append(want, n)
			if err := s.Add(&n, runSize/perRun+1); err != nil || len(s.unsorted) > perRun {
				t.Fatalf("%d values are in memory, error %v", len(s.unsorted), err)
			}
		}
		slices.Sort(want)
		err := s.Drain(func(n *int) error {
			got = append(got, *n)
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("of %d values got %v, error %v", count, got, err)
		}
	}
}

func ExampleSorter() {
	sorter := NewSorter(func(a, b *string) int { return cmp.Compare(*a, *b) })
	defer func() { _ = sorter.Close() }()
	for _, verb := range []string{"update", "create", "patch"} {
		if err := sorter.Add(&verb, len(verb)); err != nil {
			panic(err)
		}
	}
	fmt.Println(sorter.Drain(func(verb *string) error {
		_, err := fmt.Println(*verb)
		return err
	}))
	// Output:
	// create
	// patch
	// update
	// <nil>
}
