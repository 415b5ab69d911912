using System;
using System.Linq;

namespace Kagami.Tests
{
    internal static class JsonTests
    {
        [Test]
        public static void ReadsEveryKindOfValue()
        {
            Json value = Json.Parse(" {\"a\": [1, -2], \"b\":\"\\u00e9\\n\\\"\\ud83d\\ude00\", \"c\": true, \"d\": null, \"e\": 1.5e300, \"f\": {}} ");
            Assert.SequenceEqual(Enumerable.Range(1, 2), value["a"].Items.Select(item => Math.Abs(item.AsInt)));
            Assert.Equal("é\n\"😀", value["b"].AsString);
            Assert.True(value["c"].AsBool && value["d"].IsNull && value["missing"].IsNull);
            Assert.Equal("1.5e300", value["e"].Digits);
            Assert.Equal(0, value["f"].Members.Count);
        }

        [Test]
        public static void RefusesMalformedText()
        {
            foreach (string text in new[] { "", "{", "[1,]", "[1 2]", "{\"a\":1,}", "{a:1}", "01", "1 1", "\"\\x\"", "\"\\u12g4\"", "\"\n\"", "nul", new string('[', 5000) })
            {
                Assert.Throws<FormatException>(() => Json.Parse(text), text);
            }
        }

        [Test]
        public static void ACloseErrorStaysOnOneLine()
        {
            Assert.Equal("kicked (code 7): \"a\\u000a\\\"b\\\"\"", new CloseError(CloseReason.Kicked, "a\n\"b\"", 7).ToString());
            Assert.Equal("close reason 99", new CloseError((CloseReason)99).ToString());
        }
    }
}
