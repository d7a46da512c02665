#!/usr/bin/awk -f
# Draws the README's chart from the output of `make bench`:
#   make bench MODULES=e2e | hack/chart.awk > docs/cost.svg

/^BenchmarkSkipUpdate\/unchanged\// {
	split($1, name, "/")
	sub(/-[0-9]+$/, "", name[4])
	label[++groups] = name[3] ", " name[4]
	for (i = 3; i < NF; i += 2) ratio[groups, $(i + 1)] = $i
	ratio[groups, "skip/skip"] = 1
}

function x(times) { return 150 + 150 * log(times * 2) / log(10) }

function text(left, top, words, extra) {
	printf "<text x=\"%.0f\" y=\"%d\"%s>%s</text>\n", left, top, extra, words
}

END {
	if (!groups) {
		print "chart.awk: the input has no result of BenchmarkSkipUpdate" > "/dev/stderr"
		exit 1
	}
	split("skip/skip flux/skip request/skip", metric, " ")
	split("statusquo's skip;Flux's patch helper;the no-op request", legend, ";")
	split("#0b7a5c #8a8f98 #c2571a", colour, " ")
	height = 70 + groups * 64
	printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"640\" height=\"%d\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n", height
	print "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
	text(12, 22, "Time spent on an unchanged status, as a multiple of a skip (log scale)", " font-size=\"14\" font-weight=\"bold\"")
	for (m = 1; m <= 3; m++) {
		printf "<rect x=\"%d\" y=\"35\" width=\"12\" height=\"12\" fill=\"%s\"/>\n", m * 150, colour[m]
		text(m * 150 + 17, 45, legend[m])
		for (g = 1; g <= groups; g++) {
			top = g * 64 + (m - 1) * 17
			times = ratio[g, metric[m]]
			printf "<rect x=\"150\" y=\"%d\" width=\"%.0f\" height=\"15\" fill=\"%s\"/>\n", top, x(times) - 150, colour[m]
			text(x(times) + 5, top + 12, sprintf(times < 10 && m > 1 ? "%.1f×" : "%.0f×", times))
			if (m == 2) text(140, top + 12, label[g], " text-anchor=\"end\"")
		}
	}
	print "</svg>"
}
