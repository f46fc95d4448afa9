-- A version-2 study with generated data, as SQLite dumped it. Never edit this file.
CREATE TABLE pilot_answers (
    person TEXT NOT NULL,
    mode TEXT NOT NULL,
    relevance INTEGER NOT NULL,
    novelty INTEGER NOT NULL,
    source TEXT NOT NULL, listed JSON,
    PRIMARY KEY (person, mode)
);
INSERT INTO "pilot_answers" VALUES('participant-d6aa1081-9b9ddf557ada9bd3','scanning',5,2,'catalog','["item1", "item2"]');
CREATE TABLE pilot_deleted (
    person_hash TEXT NOT NULL,
    PRIMARY KEY (person_hash)
);
INSERT INTO "pilot_deleted" VALUES('3d08cb2d17ef73bdc2bf2e6dd5fa860b41bbc75de3b8779435f603bb4ab6b615');
CREATE TABLE pilot_drafts (
    person TEXT NOT NULL,
    item TEXT NOT NULL,
    ratings JSON NOT NULL,
    doubt TEXT NOT NULL,
    PRIMARY KEY (person, item)
);
INSERT INTO "pilot_drafts" VALUES('participant-d6aa1081-9b9ddf557ada9bd3','item1','{"scanning": 3.0}','incomplete');
CREATE TABLE pilot_facts (
    name TEXT NOT NULL,
    value JSON NOT NULL,
    PRIMARY KEY (name)
);
INSERT INTO "pilot_facts" VALUES('study','"d6aa1081"');
INSERT INTO "pilot_facts" VALUES('generated','false');
INSERT INTO "pilot_facts" VALUES('imported','["ed027f0a60cfab860fa39d7fa0a67a059a3054abdad2af575662e9302245b2a4"]');
INSERT INTO "pilot_facts" VALUES('ratings_file','"a table in memory"');
INSERT INTO "pilot_facts" VALUES('catalog_follows_file','true');
INSERT INTO "pilot_facts" VALUES('settings','{"minimum": 1, "scale": {"low": 0.0, "high": 6.0}, "modes": [{"name": "scanning", "label": "In general"}, {"name": "problemistic", "label": "For \u201c{purpose}\u201d"}]}');
INSERT INTO "pilot_facts" VALUES('planned','7');
INSERT INTO "pilot_facts" VALUES('closed','true');
CREATE TABLE pilot_forms (
    person TEXT NOT NULL,
    form TEXT NOT NULL,
    sent JSON NOT NULL,
    PRIMARY KEY (person, form)
);
INSERT INTO "pilot_forms" VALUES('participant-d6aa1081-9b9ddf557ada9bd3','3660315a9af3df255d8f19ab077e4797822b41488a0e2a04bc6af71213c23274','["4947ee6ef04a", "6606f8b77cc6", "1a2ca6ea234e", "d72ad0997a97", "de61acb5e936", "f24783e9da42", "e09f2230474b", "b6d6238de8c3", "67d44c85ccb6"]');
INSERT INTO "pilot_forms" VALUES('participant-d6aa1081-9b9ddf557ada9bd3','4c14c4a453f98de4bd1c972fea7850adb52822c5823e5da287085165afcf2020','["4c323eafc807"]');
CREATE TABLE pilot_items (
    item TEXT NOT NULL,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    categories JSON NOT NULL,
    anchor_rank INTEGER NOT NULL,
    link TEXT NOT NULL,
    PRIMARY KEY (item)
);
INSERT INTO "pilot_items" VALUES('item0','item0','','[]',0,'');
INSERT INTO "pilot_items" VALUES('item1','item1','','[]',1,'');
INSERT INTO "pilot_items" VALUES('item2','item2','','[]',2,'');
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
INSERT INTO "pilot_participants" VALUES('participant-d6aa1081-9b9ddf557ada9bd3','a121ac140305b422703b6f6ba3b3f11214ae76e3e46636f8761ac95ab35e52d2','a café evening',NULL,1.79906801319093680386e+09);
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
INSERT INTO "pilot_ratings" VALUES('participant-d6aa1081-9b9ddf557ada9bd3','item0','problemistic',0.0,1.79906801322932624817e+09,'site',NULL);
INSERT INTO "pilot_ratings" VALUES('participant-d6aa1081-9b9ddf557ada9bd3','item0','scanning',6.0,1.79906801322932624817e+09,'site',NULL);
INSERT INTO "pilot_ratings" VALUES('user0','item0','scanning',1.0,NULL,'file',NULL);
INSERT INTO "pilot_ratings" VALUES('user0','item1','scanning',2.0,NULL,'file',NULL);
INSERT INTO "pilot_ratings" VALUES('user1','item2','scanning',6.0,NULL,'file',NULL);
INSERT INTO "pilot_ratings" VALUES('user2','item0','scanning',4.0,1.79906801316943049432e+09,'api',4000000000.0);
CREATE TABLE pilot_results (
    name TEXT NOT NULL,
    value JSON NOT NULL,
    PRIMARY KEY (name)
);
INSERT INTO "pilot_results" VALUES('assessment','{"page": "<header>Generated report</header>", "results": "{}", "headline": "Generated headline", "findings": [{"question": "Q", "verdict": "Yes", "answer": "A", "advice": ""}], "people": 4, "ratings": 6, "made_at": 1000000000.0, "basis": "5de9ba53627c29b6b11932cdb624d57f544c740bedc2db8ae6214dc396880e22", "estimate": {"items": 3, "known_share": 0.5, "needs": [{"items_each": 10, "participants": 50, "ratings": 1000}], "loaded": 4, "basis": "(3, 4, {''minimum'': 1, ''browse'': ''both'', ''set_size'': 10, ''anchor_share'': 0.5, ''scale'': {''low'': 0.0, ''high'': 6.0, ''step'': None, ''low_label'': ''poor'', ''high_label'': ''excellent''}, ''modes'': ({''name'': ''scanning'', ''label'': ''In general''}, {''name'': ''problemistic'', ''label'': ''For \u201c{purpose}\u201d''})})"}}');
INSERT INTO "pilot_results" VALUES('estimate','{"items": 3, "known_share": 0.5, "needs": [{"items_each": 10, "participants": 50, "ratings": 1000}], "loaded": 4, "basis": "(3, 4, {''minimum'': 1, ''browse'': ''both'', ''set_size'': 10, ''anchor_share'': 0.5, ''scale'': {''low'': 0.0, ''high'': 6.0, ''step'': None, ''low_label'': ''poor'', ''high_label'': ''excellent''}, ''modes'': ({''name'': ''scanning'', ''label'': ''In general''}, {''name'': ''problemistic'', ''label'': ''For \u201c{purpose}\u201d''})})"}');
CREATE TABLE pilot_unseen (
    person TEXT NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (person, item)
);
INSERT INTO "pilot_unseen" VALUES('participant-d6aa1081-9b9ddf557ada9bd3','item2');
CREATE TABLE pilot_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT pilot_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "pilot_version" VALUES('2');
