package demo

// Person is an invented user.
type Person struct {
	Handle string `json:"handle"`
	Name   string `json:"name"`
	Bio    string `json:"bio"`

	private bool
	follows []string
	// subjects and remarks are the halves of their blogs, and any two go together.
	subjects, remarks []string
}

// Cast is the demo's users. The first four follow each other as in the textbook
// example: Ada and Ben have Chen and Dara in common, and Dara does not see Ben.
var Cast = []Person{
	{
		Handle: "ada", Name: "Ada Marsh", Bio: "Maps rivers for a living and walks them for fun.",
		follows:  []string{"ben", "chen", "dara", "emil", "fang", "gita", "hugo"},
		subjects: []string{"Surveyed the upper weir today.", "The spring by the old mill is running again.", "Found a stream that is on none of our maps.", "Waded the ford at first light.", "Redrew the marsh for the third time."},
		remarks:  []string{"Boots still drying.", "The heron supervised.", "Water colder than it looked.", "Going back tomorrow with a longer tape."},
	},
	{
		Handle: "ben", Name: "Ben Okoro", Bio: "Bakes before dawn. Asleep by nine.",
		follows:  []string{"chen", "dara"},
		subjects: []string{"Tried the rye at 80% hydration.", "Cardamom buns are back on the counter.", "The new oven runs hot on the left.", "Forty baguettes before sunrise.", "Gave the starter a week off."},
		remarks:  []string{"Sold out by ten.", "The crust sang as it cooled.", "Notes taken, lessons learned.", "Come early if you want one."},
	},
	{
		Handle: "chen", Name: "陈小雨", Bio: "在成都写代码，周末找面馆。",
		follows:  []string{"ben"},
		subjects: []string{"今天终于出太阳了。", "巷口新开了一家面馆。", "骑车沿着河走了二十公里。", "修好了困扰一周的问题。", "在旧书店淘到一本地图册。"},
		remarks:  []string{"心情特别好。", "下次带朋友一起。", "值得喝杯茶庆祝一下。", "记一笔，免得忘了。"},
	},
	{
		Handle: "dara", Name: "Dara Quinn", Bio: "Night trains, mostly.",
		follows:  []string{"chen"},
		subjects: []string{"Woke up somewhere in the mountains.", "The sleeper left eleven minutes late.", "Breakfast in the dining car.", "Changed trains at a station with one bench.", "Crossed the long viaduct at dusk."},
		remarks:  []string{"Would do it again.", "Still better than flying.", "Finished my book.", "No signal, no complaints."},
	},
	{
		Handle: "emil", Name: "Émil Varga", Bio: "Repairs bicycles that others have given up on.",
		follows:  []string{"ada", "ben", "gita", "iris", "jun"},
		subjects: []string{"A 1974 tourer came in with its first chain.", "Trued a wheel that looked like a crisp.", "Freed a seatpost after three days of soaking.", "Built a cargo bike from two wrecks.", "Sorted the drawer of odd bolts."},
		remarks:  []string{"It rides beautifully now.", "Patience beats a bigger hammer.", "Grease your threads, friends.", "Very satisfying 🔧"},
	},
	{
		Handle: "fang", Name: "方晴", Bio: "阳台园丁，养了三十盆植物和一只猫。",
		follows:  []string{"ada", "chen", "iris", "jun"},
		subjects: []string{"茉莉开了第一朵花。", "给番茄搭好了架子。", "薄荷又长疯了。", "给所有的盆都换了土。", "柠檬树结了两个果。"},
		remarks:  []string{"猫表示很感兴趣。", "整个阳台都是香的。", "慢慢来，比较快。", "春天真的到了 🌱"},
	},
	{
		Handle: "gita", Name: "Gita Rao", Bio: "Amateur astronomer under a very bright city.",
		follows:  []string{"ada", "dara", "emil", "jun", "kofi"},
		subjects: []string{"Saturn's rings were sharp for a whole minute.", "Counted nine meteors from the roof.", "Showed the neighbours Jupiter's moons.", "Caught the space station passing over.", "Sketched the moon's terminator."},
		remarks:  []string{"Then the clouds came, naturally.", "Worth the cold hands.", "Never gets old ✨", "Bed at three. No regrets."},
	},
	{
		Handle: "hugo", Name: "Hugo Lindqvist", Bio: "Learning the cello at fifty. Followers only, for everyone's sake.", private: true,
		follows:  []string{"ada", "ben", "kofi"},
		subjects: []string{"Practised scales for an hour.", "Got through the minuet without stopping.", "My teacher said the word \"better\".", "Put on new strings.", "Played for an audience of one."},
		remarks:  []string{"The dog stayed in the room.", "Fingers are complaining.", "Slow is smooth.", "Same again tomorrow."},
	},
	{
		Handle: "iris", Name: "Iris Moreau", Bio: "Binds books by hand.",
		follows:  []string{"ada", "fang", "kofi"},
		subjects: []string{"Marbled a dozen endpapers.", "Resewed a family cookbook.", "Tried a new linen thread.", "Pressed the last of the winter orders.", "Gilded my first spine."},
		remarks:  []string{"Glue everywhere.", "Good for another century.", "The studio smells wonderful.", "Measure twice, fold once."},
	},
	{
		Handle: "jun", Name: "林俊", Bio: "海边长大，拍胶片。",
		follows:  []string{"chen", "fang", "gita"},
		subjects: []string{"冲洗了去年夏天的一卷胶片。", "清晨五点去码头等日出。", "台风过后的天空特别干净。", "老相机的快门修好了。", "渔船回港的时候拍了一整卷。"},
		remarks:  []string{"有一张很喜欢。", "等待是值得的。", "光线刚刚好。", "想起了小时候。"},
	},
	{
		Handle: "kofi", Name: "Kofi Mensah", Bio: "Keeps bees. Approves followers slowly.", private: true,
		follows:  []string{"ada", "gita", "iris"},
		subjects: []string{"Spotted the queen in hive three.", "The lime trees are in flower.", "Collected a swarm from the school fence.", "Jarred the first honey of the year.", "Built four new frames."},
		remarks:  []string{"Only stung once.", "The whole garden is humming.", "They know more than I do.", "A good day 🐝"},
	},
}

// blogs is how many different blogs a person can write.
func (p Person) blogs() int { return len(p.subjects) * len(p.remarks) }

// blog returns one of them. The two lengths share no factor, so n goes through every pair.
func (p Person) blog(n int) string {
	subject, remark := p.subjects[n%len(p.subjects)], p.remarks[n%len(p.remarks)]
	if subject[len(subject)-1] == '.' {
		subject += " "
	}
	return subject + remark
}
