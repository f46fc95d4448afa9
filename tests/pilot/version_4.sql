-- A version-4 study with a generated live test, as SQLite dumped it. Never edit this file.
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
INSERT INTO "pilot_events" VALUES(1,'u0','i0','purchase','scanning',1.79907017129835271841e+09,NULL,NULL,NULL,2.0,NULL,'api');
INSERT INTO "pilot_events" VALUES(2,'u1','i0','purchase','scanning',1.79907017137392902369e+09,NULL,NULL,NULL,2.0,NULL,'api');
INSERT INTO "pilot_events" VALUES(3,'u2','i0','purchase','scanning',1.79907017142992281914e+09,NULL,NULL,NULL,2.0,NULL,'api');
INSERT INTO "pilot_events" VALUES(4,'u3','i0','purchase','scanning',1.79907017145377969742e+09,NULL,NULL,NULL,2.0,NULL,'api');
INSERT INTO "pilot_events" VALUES(5,'u4','i0','purchase','scanning',1.7990701715153295994e+09,NULL,NULL,NULL,1.0,NULL,'api');
INSERT INTO "pilot_events" VALUES(6,'u5','i0','purchase','scanning',1.79907017151912069323e+09,NULL,NULL,NULL,1.0,NULL,'api');
INSERT INTO "pilot_events" VALUES(7,'u6','i0','purchase','scanning',1.79907017152728724478e+09,NULL,NULL,NULL,2.0,NULL,'api');
INSERT INTO "pilot_events" VALUES(8,'u7','i0','purchase','scanning',1.79907017153051066405e+09,NULL,NULL,NULL,2.0,NULL,'api');
CREATE TABLE pilot_facts (
	name TEXT NOT NULL, 
	value JSON NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "pilot_facts" VALUES('study','"b1412544"');
INSERT INTO "pilot_facts" VALUES('generated','false');
INSERT INTO "pilot_facts" VALUES('imported','[]');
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
INSERT INTO "pilot_items" VALUES('i0','Generated item 0','','[]',1,'','{}');
INSERT INTO "pilot_items" VALUES('i1','Generated item 1','','[]',0,'','{}');
CREATE TABLE pilot_lease (
	holder TEXT NOT NULL, 
	renewals INTEGER NOT NULL, 
	PRIMARY KEY (holder)
);
CREATE TABLE pilot_lists (
	list_id TEXT NOT NULL, 
	test INTEGER NOT NULL, 
	person TEXT NOT NULL, 
	placement TEXT NOT NULL, 
	arm INTEGER NOT NULL, 
	teams JSON NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (list_id)
);
INSERT INTO "pilot_lists" VALUES('1a2e0f04064e13318bcfa7741e6',1,'u0','home',1,'{"i0": 1, "i1": 1}',1.79907017123666262622e+09);
INSERT INTO "pilot_lists" VALUES('1a2e0f040e7937383796fbf6af7',1,'u1','home',1,'{"i0": 1, "i1": 1}',1.79907017136776733396e+09);
INSERT INTO "pilot_lists" VALUES('1a2e0f0410361b134b3e858ebd1',1,'u2','home',1,'{"i0": 1, "i1": 1}',1799070171.39566);
INSERT INTO "pilot_lists" VALUES('1a2e0f04136d2a8e81fddaed090',1,'u3','home',1,'{"i0": 1, "i1": 1}',1.79907017144620418546e+09);
INSERT INTO "pilot_lists" VALUES('1a2e0f0417a2cad869603e18653',1,'u4','home',0,'{"i0": 0, "i1": 0}',1.79907017151406788827e+09);
INSERT INTO "pilot_lists" VALUES('1a2e0f0417dcb807355617e2886',1,'u5','home',0,'{"i0": 0, "i1": 0}',1.79907017151798391345e+09);
INSERT INTO "pilot_lists" VALUES('1a2e0f0418682c9e24e6f0d8132',1,'u6','home',1,'{"i0": 1, "i1": 1}',1.79907017152602028853e+09);
INSERT INTO "pilot_lists" VALUES('1a2e0f0418990f7afb9d6233c8c',1,'u7','home',1,'{"i0": 1, "i1": 1}',1.79907017152961301803e+09);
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
CREATE TABLE pilot_responses (
	list_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	item TEXT NOT NULL, 
	test INTEGER NOT NULL, 
	person TEXT NOT NULL, 
	arm INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (list_id, kind, item)
);
INSERT INTO "pilot_responses" VALUES('1a2e0f04064e13318bcfa7741e6','impression','',1,'u0',1,1.79907017130006289477e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f04064e13318bcfa7741e6','click','i0',1,'u0',1,1.79907017130007362368e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f040e7937383796fbf6af7','impression','',1,'u1',1,1.79907017137491273875e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f040e7937383796fbf6af7','click','i0',1,'u1',1,1.79907017137492394442e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f0410361b134b3e858ebd1','impression','',1,'u2',1,1.79907017143086171151e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f0410361b134b3e858ebd1','click','i0',1,'u2',1,1.79907017143087458611e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f04136d2a8e81fddaed090','impression','',1,'u3',1,1.79907017145473051072e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f04136d2a8e81fddaed090','click','i0',1,'u3',1,1.79907017145473980906e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f0417a2cad869603e18653','impression','',1,'u4',0,1.79907017151611733438e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f0417a2cad869603e18653','click','i0',1,'u4',0,1.79907017151612830165e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f0417dcb807355617e2886','impression','',1,'u5',0,1.79907017151978421208e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f0417dcb807355617e2886','click','i0',1,'u5',0,1.79907017151979374885e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f0418682c9e24e6f0d8132','impression','',1,'u6',1,1.79907017152805018432e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f0418682c9e24e6f0d8132','click','i0',1,'u6',1,1799070171.52806);
INSERT INTO "pilot_responses" VALUES('1a2e0f0418990f7afb9d6233c8c','impression','',1,'u7',1,1.79907017153120636935e+09);
INSERT INTO "pilot_responses" VALUES('1a2e0f0418990f7afb9d6233c8c','click','i0',1,'u7',1,1.79907017153121614452e+09);
CREATE TABLE pilot_results (
	name TEXT NOT NULL, 
	value JSON NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE pilot_tests (
	number INTEGER NOT NULL, 
	design TEXT NOT NULL, 
	metric TEXT NOT NULL, 
	systems JSON NOT NULL, 
	salt TEXT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	stopped_at DOUBLE, 
	serving TEXT, 
	PRIMARY KEY (number)
);
INSERT INTO "pilot_tests" VALUES(1,'ab','revenue','{"home": {"without_cf": {"placement": "home", "chosen": 3, "like": null, "repeats": true, "signals": [{"model": "popularity", "settings": {}, "rows": "people", "clue": "nothing", "memory": null, "cf": false, "weights": [1.0, 1.0], "newcomer_weights": [1.0, 1.0]}]}, "with_cf": {"placement": "home", "chosen": 3, "like": null, "repeats": true, "signals": [{"model": "popularity", "settings": {}, "rows": "people", "clue": "nothing", "memory": null, "cf": false, "weights": [1.0, 1.0], "newcomer_weights": [1.0, 1.0]}, {"model": "item_knn", "settings": {}, "rows": "visits", "clue": "history", "memory": null, "cf": true, "weights": [1.0, 1.0], "newcomer_weights": [1.0, 1.0]}]}}}','1948384784d3a5ebb65ff568b23350b1',1.79907017092804551129e+09,1.79907017153486776354e+09,'with_cf');
CREATE TABLE pilot_unseen (
	person TEXT NOT NULL, 
	item TEXT NOT NULL, 
	PRIMARY KEY (person, item)
);
CREATE TABLE pilot_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT pilot_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "pilot_version" VALUES('4');
CREATE INDEX ix_pilot_lists_person ON pilot_lists (person);
CREATE INDEX ix_pilot_responses_person ON pilot_responses (person);
