package rules

import "github.com/statusquo/statusquo/internal/masking/token"

// code holds for a number that is a code or a flag.
var code = after(`code error errno status hresult result flags flag mask magic mode type value serial serial-number id
	key features offset size lsn zxid wwn`)

// afterClass holds after the name of a Java class and one mark. A class has a capital; repo@1a2b3c4 is a commit.
var afterClass = check(func(t *token.Text) bool {
	mark := t.Value.Start - 1
	name := token.SkipBack(t.S, mark, token.Alnum)
	return token.Holds(t.S[name:mark], token.Upper) || token.EndsWith(t.S, name, "$") || token.Fits(t.S, name, "0x") ||
		token.EndsWith(t.S, mark, ">", ";", "]")
})

// pointerRules mask addresses and identity hashes, and leave codes and flags of the same shape.
var pointerRules = []rule{
	{noise: pointer, certain: true, token: token.Hex, when: all{either(is(token.IsHeapAddress), both(is(token.IsAddress), not(code)))}},
	// (*T)(0x4a2f10), module @0x5eaf170
	{noise: pointer, certain: true, token: token.Hex, when: all{left(")(", "@"), atLeast(len("0x10000"))}, unless: all{starts("0x8999")}},
	// object at 0x10a2f40. Windows codes start with 8 or c0.
	{noise: pointer, certain: true, token: token.Hex, unless: all{both(length(10, 10), starts("0x8", "0xc0", "0xC0"))},
		when: all{after(`at addr address pointer ptr pc sp fp lr ip rip rsp this object instance handle`), length(8, 10)}},
	// Offsets and arguments in a stack trace
	{noise: pointer, certain: true, token: token.Hex, when: all{either(left("+"), right(" + 0x", "?,", "?)", "?}"),
		both(length(8, 10), right(",", ")", "}"), mentions(`goroutine`)))}},

	// com.acme.Job@c76f1ead, ordersFactory#4d4ef564:0, hashCode=96026b9d
	{noise: pointer, certain: true, token: token.Name,
		when:   all{either(left("@"), both(left("#"), right(":"))), length(5, 10), afterClass, is(token.IsHex)},
		unless: all{hasExtension, right(".9")}},
	{noise: pointer, certain: true, token: token.Name, when: all{follows(`hash-code hashcode identity-hash`), length(6, 10), is(token.IsHex)}},
	// An address without its 0x, and one of Go's printed with %d
	{noise: pointer, certain: true, token: token.Name, when: all{length(16, 16), starts("0000"), is(token.IsHeapAddress)}, unless: all{code}},
	{noise: pointer, token: token.Name,
		when: all{length(12, 12), between(0xc000000000, 0xc003ffffff)}, unless: all{left(":"), after(idWords + ownedThings)}},

	// The JVM numbers the classes that it makes at run time.
	{noise: pointer, certain: true, token: token.Pair, when: all{left("Lambda$")}},
	{noise: pointer, certain: true, token: token.Integer, when: all{left("Lambda$")}},
	{noise: pointer, certain: true, token: token.EndNumber, when: all{left("$Proxy")}},
}
