-- A version-3 study with generated events, as SQLite dumped it. Never edit this file.
CREATE TABLE pilot_answers (
	person TEXT NOT NULL, 
	mode TEXT NOT NULL, 
	relevance INTEGER NOT NULL, 
	novelty INTEGER NOT NULL, 
	source TEXT NOT NULL, listed JSON, 
	PRIMARY KEY (person, mode)
);
CREATE TABLE pilot_deleted (
	person_hash TEXT NOT NULL, 
	PRIMARY KEY (person_hash)
);
CREATE TABLE pilot_drafts (
	person TEXT NOT NULL, 
	item TEXT NOT NULL, 
	ratings JSON NOT NULL, 
	doubt TEXT NOT NULL, 
	PRIMARY KEY (person, item)
);
CREATE TABLE pilot_events (
	number INTEGER NOT NULL, 
	person TEXT, 
	item TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	mode TEXT NOT NULL, 
	at DOUBLE, 
	visit TEXT, 
	step DOUBLE, 
	quantity DOUBLE, 
	price DOUBLE, 
	"key" TEXT, 
	origin TEXT NOT NULL, 
	PRIMARY KEY (number), 
	CONSTRAINT pilot_events_once UNIQUE (person, "key")
);
INSERT INTO "pilot_events" VALUES(1,'u','a','purchase','scanning',10.0,'0',NULL,3.0,2.5,NULL,'file');
INSERT INTO "pilot_events" VALUES(2,NULL,'b','view','scanning',20.0,'1',NULL,NULL,NULL,NULL,'file');
INSERT INTO "pilot_events" VALUES(3,'v','b','cart','scanning',1000.0,'s1',NULL,NULL,NULL,'k1','api');
CREATE TABLE pilot_facts (
	name TEXT NOT NULL, 
	value JSON NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "pilot_facts" VALUES('study','"c9f47d0a"');
INSERT INTO "pilot_facts" VALUES('generated','false');
INSERT INTO "pilot_facts" VALUES('imported','["18a97ca21102692e03cf2623ae5144da5531dc3065c0607d11776dc146ccef4abdb06917df3df811c7b40284b2524ad56ac090f9dc600f52200b01acb69429df"]');
INSERT INTO "pilot_facts" VALUES('ratings_file','"a table in memory"');
INSERT INTO "pilot_facts" VALUES('catalog_follows_file','false');
INSERT INTO "pilot_facts" VALUES('catalog_from_log','false');
INSERT INTO "pilot_facts" VALUES('settings','{"minimum": 40, "scale": {"low": 0.0, "high": 6.0}, "modes": [{"name": "scanning", "label": "In general"}, {"name": "problemistic", "label": "For \u201c{purpose}\u201d"}]}');
CREATE TABLE pilot_forms (
	person TEXT NOT NULL, 
	form TEXT NOT NULL, 
	sent JSON NOT NULL, 
	PRIMARY KEY (person, form)
);
CREATE TABLE pilot_items (
	item TEXT NOT NULL, 
	title TEXT NOT NULL, 
	description TEXT NOT NULL, 
	categories JSON NOT NULL, 
	anchor_rank INTEGER NOT NULL, 
	link TEXT NOT NULL, attributes JSON, 
	PRIMARY KEY (item)
);
INSERT INTO "pilot_items" VALUES('a','Generated A','','["x"]',0,'','{"brand": "north"}');
INSERT INTO "pilot_items" VALUES('b','Generated B','','["x"]',1,'','{"brand": "south"}');
CREATE TABLE pilot_lease (
	holder TEXT NOT NULL, 
	renewals INTEGER NOT NULL, 
	PRIMARY KEY (holder)
);
CREATE TABLE pilot_participants (
	person TEXT NOT NULL, 
	token_hash TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	arm TEXT, 
	consented_at DOUBLE NOT NULL, 
	PRIMARY KEY (person), 
	UNIQUE (token_hash)
);
CREATE TABLE pilot_ratings (
	person TEXT NOT NULL, 
	item TEXT NOT NULL, 
	mode TEXT NOT NULL, 
	rating DOUBLE NOT NULL, 
	rated_at DOUBLE, 
	origin TEXT NOT NULL, client_time DOUBLE, 
	PRIMARY KEY (person, item, mode)
)
 WITHOUT ROWID

;
CREATE TABLE pilot_results (
	name TEXT NOT NULL, 
	value JSON NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE pilot_unseen (
	person TEXT NOT NULL, 
	item TEXT NOT NULL, 
	PRIMARY KEY (person, item)
);
CREATE TABLE pilot_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT pilot_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "pilot_version" VALUES('3');
